// The input and result of a norm over channels as one plain block of memory, for the kernels of any device.
#pragma once

#include <cstdint>
#include <opdock/ops/copies.hpp>

namespace opdock {

/// `source` and `target` both lie as a contiguous [samples, outer, channels, inner] does, and may be the same memory.
/// So a contiguous tensor has an `outer` of 1 in each sample, and a channels-last one an `inner` of 1.
class DenseChannels {
 public:
  enum class Batch : std::uint8_t { by_sample, as_one_sample };

  Tensor source;
  Tensor target;
  std::int64_t samples;
  std::int64_t outer;
  std::int64_t channels;
  std::int64_t inner;

  /// The tensors are not empty. An input that lies otherwise than the result is copied into it.
  DenseChannels(const Tensor& input, const Tensor& result, Batch batch)
      : samples(batch == Batch::by_sample ? input.shape()[0] : 1), channels(input.shape()[1]), result_(result) {
    const std::int64_t length = input.numel() / samples;
    const bool fits = has_no_gaps(result) && (samples == 1 || result.strides()[0] == length);
    target = fits ? result : Tensor::allocate(result.shape(), result.dtype(), result.device());
    source = lie_alike(input, target) ? input : copy_(target, input);
    inner = channels > 1 ? target.strides()[1] : length;
    outer = length / (channels * inner);
  }

  /// Call this once `target` is written.
  void finish() const {
    if (target.handle() != result_.handle()) copy_(result_, target);
  }

 private:
  static bool has_no_gaps(const Tensor& tensor) {
    if (tensor.is_contiguous()) return true;
    std::int64_t filled = 1;
    for (int round = 0; round < tensor.ndim(); ++round) {
      for (int dim = 0; dim < tensor.ndim(); ++dim) filled *= tensor.strides()[dim] == filled ? tensor.shape()[dim] : 1;
    }
    return filled == tensor.numel();
  }

  static bool lie_alike(const Tensor& first, const Tensor& second) {
    for (int dim = 0; dim < first.ndim(); ++dim) {
      if (first.shape()[dim] > 1 && first.strides()[dim] != second.strides()[dim]) return false;
    }
    return true;
  }

  const Tensor& result_;
};

}  // namespace opdock
