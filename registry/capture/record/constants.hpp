// The tensors that a capture was given as constants, found by the memory of any view of them.
#pragma once

#include <cstdint>
#include <opdock/overlap.hpp>
#include <opdock/tensor.hpp>
#include <span>
#include <vector>

namespace opdock::core {

class Constants {
 public:
  struct Constant {
    Tensor memory;
    ByteRange addresses;
    std::int64_t reach = 0;  ///< the highest end, of this one and of those that start before it
    Tensor placeholder{};    ///< of all that it spans; made at the first use
  };

  explicit Constants(std::span<const Tensor> given);

  /// One that has every element of `tensor`, or null.
  Constant* holder_of(const Tensor& tensor);
  bool surely_meet(const Tensor& tensor);

 private:
  /// The first that passes, of those whose addresses meet the tensor's.
  Constant* find(const Tensor& tensor, bool (*test)(const Tensor& constant, const Tensor& tensor));

  std::vector<Constant> by_start_;
};

}  // namespace opdock::core
