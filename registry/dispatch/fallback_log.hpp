// Which calls may fall back to the CPU, and a record of those that did.
#pragma once

#include <chrono>
#include <cstdint>
#include <opdock/tensor.hpp>

#include "hooks/trace.hpp"
#include "table/op.hpp"

namespace opdock::core {

/// Takes an OPDOCK_FALLBACK_* value.
void set_allowed_fallbacks(std::int32_t allowed);

/// See OpdockApi::list_fallbacks.
void list_fallbacks(bool reset, OpdockFallbackFn visit, void* context);

/// Counts and times one fallback, and logs an op's first. Throws DeviceError if the host forbids it.
class FallbackScope {
 public:
  FallbackScope(const OpdockOp& op, Device device, DType dtype, TensorLayout layout = TensorLayout::strided);
  FallbackScope(const FallbackScope&) = delete;
  FallbackScope& operator=(const FallbackScope&) = delete;
  ~FallbackScope();

 private:
  const OpdockOp& op_;
  Device device_;
  DType dtype_;
  std::chrono::steady_clock::time_point start_;
  OptionalSpan span_;
};

}  // namespace opdock::core
