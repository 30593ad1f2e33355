// Checks that the two kinds of inference share.
#pragma once

#include <opdock/tensor.hpp>

#include "table/op.hpp"

namespace opdock::core {

[[noreturn]] void refuse_dtype(const OpdockOp& op, DType dtype);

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
