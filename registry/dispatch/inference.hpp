// Checks that the two kinds of inference share.
#pragma once

#include <opdock/tensor.hpp>

#include "table/op.hpp"

namespace opdock::core {

[[noreturn]] void refuse_dtype(const OpdockOp& op, DType dtype);

/// For an elementwise op on a half type: whether an operand that this type would round keeps the precision of float32.
/// A comparison rounds it, so that `x == 0.1` finds a stored 0.1.
inline bool keeps_operands_unrounded(const OpdockOp& op) {
  return !op.is(OPDOCK_OP_RETURNS_BOOL) && op.dtypes().contains(DType::float32);
}

/// Finds the one device of a call's tensors.
class DeviceAgreement {
 public:
  void add(const Tensor& tensor, const char* name) {
    if (!known()) {
      device_ = tensor.device();
      source_ = name;
    } else if (tensor.device() != device_) {
      refuse(tensor, name);
    }
  }
  bool known() const { return source_ != nullptr; }
  /// The CPU if no tensor was added.
  Device device() const { return device_; }

 private:
  [[noreturn]] void refuse(const Tensor& tensor, const char* name) const;

  Device device_;
  const char* source_ = nullptr;
};

}  // namespace opdock::core
