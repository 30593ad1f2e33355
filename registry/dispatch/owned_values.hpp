// Results that own what they hold.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/value.hpp>

#include "tensor/record.hpp"

namespace opdock::core {

/// See OpdockApi::tensor_list and value_release.
OpdockValue make_tensor_list(OpdockTensor* const* tensors, std::int32_t count);
void release_value(OpdockValue& value) noexcept;

/// A result that holds a new reference to the tensor, or each of the tensors, of an argument.
OpdockValue share_value(const OpdockValue& argument);

/// Slots for an OpdockComposeFn. Until it succeeds they only borrow, as when they offer it `out=` tensors.
class OwnedValues {
 public:
  explicit OwnedValues(int count) : count_(count) {}
  OwnedValues(const OwnedValues&) = delete;
  OwnedValues& operator=(const OwnedValues&) = delete;
  ~OwnedValues() {
    for (int index = 0; owning_ && index < count_; ++index) release_value(values_[index]);
  }

  void offer(int index, const Tensor& out) {
    values_[index] = Value(out);
    values_[index].count = kUntouched;
    offered_[index] = out.handle();
  }

  template <class Compose>
  void receive(Compose compose) {
    check(compose(values_.data()));
    owning_ = true;
    // A function that hands its slots on to `call` gets no new reference to an `out=` tensor.
    for (int index = 0; index < count_; ++index) {
      OpdockTensor* const out = offered_[index];
      if (out != nullptr && values_[index].count == kUntouched && values_[index].as.tensor == out) retain(out);
    }
  }

  OpdockValue& operator[](int index) { return values_[index]; }

 private:
  static constexpr std::int32_t kUntouched = -1;

  std::array<OpdockValue, OPDOCK_MAX_RESULTS> values_{};
  std::array<OpdockTensor*, OPDOCK_MAX_RESULTS> offered_{};
  int count_;
  bool owning_ = false;
};

}  // namespace opdock::core
