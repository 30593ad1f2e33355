#include "dispatch/watch.hpp"

#include <algorithm>
#include <span>

#include "dispatch/entry.hpp"
#include "hooks/capture.hpp"
#include "hooks/trace.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

/// The value has not been checked yet.
bool holds_placeholder(const OpdockValue& value) {
  const auto is_one = [](const OpdockTensor* tensor) {
    return tensor != nullptr && (tensor->flags & OPDOCK_TENSOR_PLACEHOLDER) != 0;
  };
  if (value.kind == OPDOCK_VALUE_TENSOR) return is_one(value.as.tensor);
  return value.kind == OPDOCK_VALUE_TENSORS && value.as.tensors != nullptr &&
         std::any_of(value.as.tensors, value.as.tensors + std::max(value.count, 0), is_one);
}

}  // namespace

[[gnu::noinline]] OpdockStatus call_watched(CallFn entry, const OpdockOp* op, const OpdockValue* args,
                                            std::int32_t count, OpdockValue* slots) noexcept {
  entry = reporting_form_of(entry);
  if (recording != nullptr) return entry(op, args, count, slots);
  if (capturing != nullptr) return record_host_call(entry, op, args, count, slots);
  if (std::any_of(args, args + std::clamp(count, 0, op->def.arg_count), holds_placeholder) ||
      std::any_of(slots, slots + op->def.result_count, holds_placeholder)) {
    return blame(op->name, guard(refuse_stray_placeholder));
  }
  return call_traced(entry, op, args, count, slots);
}

}  // namespace opdock::core
