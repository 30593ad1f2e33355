// Moving elements, unconverted, through a device's `copy` function.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>

namespace opdock::core {

/// Two non-empty tensors of one shape and dtype, as runs of elements that lie end to end in both.
class Runs {
 public:
  Runs(const Tensor& to, const Tensor& from);

  std::int64_t count() const { return to_.numel() / length_; }
  std::int64_t bytes_each() const { return length_ * size_of(to_.dtype()); }

  /// Queues a copy of each run on the current stream. One tensor is on an accelerator, and the other there or on the
  /// CPU. A CPU tensor is kept alive for the copies, which are waited for only if `wait` is set.
  void transfer(bool wait) const;

 private:
  const Tensor& to_;
  const Tensor& from_;
  std::int64_t length_ = 1;
  Dims outer_;  ///< the dimensions across runs, innermost first
};

/// Whether one plain copy can move `from` to `to`.
bool is_one_run(const Tensor& to, const Tensor& from);

/// Whether two accelerators can copy to each other without the CPU.
bool are_peers(Device to, Device from);
/// For tensors that are one run. It is waited for, since the core orders streams only within a device.
void copy_between_peers(const Tensor& to, const Tensor& from);

/// A CPU copy of a tensor on an accelerator, with any strides. It is waited for.
Tensor download(const Tensor& source);

}  // namespace opdock::core
