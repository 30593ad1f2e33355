// The one way into an op's decomposition, or a composite's function.
#pragma once

#include <opdock/error.hpp>

#include "support/messages.hpp"
#include "table/op.hpp"

namespace opdock::core {

class DecompositionDepth {
 public:
  static constexpr int kLimit = 64;
  static constexpr const char* kRefusal = "decompositions nest more than 64 deep";

  DecompositionDepth() { depth = outer_ + 1; }
  DecompositionDepth(const DecompositionDepth&) = delete;
  DecompositionDepth& operator=(const DecompositionDepth&) = delete;
  ~DecompositionDepth() { depth = outer_; }

  bool is_past_limit() const { return outer_ >= kLimit; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local int depth = 0;
  int outer_ = depth;
};

/// One that calls what its `uses` leaves out could otherwise recurse until the stack ends.
inline OpdockStatus decompose(const OpdockOp& op, const OpdockValue* args, OpdockValue* slots) {
  const DecompositionDepth depth;
  if (depth.is_past_limit()) [[unlikely]]
    return record_error(OPDOCK_PLUGIN_ERROR, DecompositionDepth::kRefusal);
  const OpdockStatus status = guard([&] { return op.def.decompose(args, slots); });
  if (status == OPDOCK_OK && slots->kind == OPDOCK_VALUE_DEFAULT) [[unlikely]]
    return record_error(OPDOCK_PLUGIN_ERROR, "it returned no result");
  return status;
}

}  // namespace opdock::core
