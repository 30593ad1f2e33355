// Putting a convolution into the form that a vendor's library takes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/channels_last.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/copies.hpp>

#include "library/convolve.hpp"

namespace opdock::gpu {

/// `tensor` as [outer, channels, ...] with `rank` further dimensions, of which it has the last `given`.
inline Tensor with_vendor_rank(const Tensor& tensor, int given, int rank) {
  Dims shape(tensor.shape());
  Dims strides(tensor.strides());
  for (const int dim : {0, 2}) {
    if (shape.rank() == (dim == 0 ? given : rank) + 2) continue;
    shape.insert(dim, 1);
    strides.insert(dim, 0);
  }
  return tensor.as_strided(shape, strides);
}

/// `tensor` in the layout, with the usual strides for its sizes of 1 too. If it lies otherwise it is copied, where its
/// elements are `needed`.
inline Tensor in_vendor_layout(const Queue& queue, const Tensor& tensor, bool channels_last, bool needed) {
  const Dims strides = channels_last ? channels_last_strides(tensor.shape()) : contiguous_strides(tensor.shape());
  const bool fits = channels_last ? is_channels_last(tensor) : tensor.is_contiguous();
  if (fits && is_aligned(tensor.raw_data(), kPackBytes)) return tensor.as_strided(tensor.shape(), strides);
  Tensor copy = queue.scratch({tensor.numel()}, tensor.dtype()).as_strided(tensor.shape(), strides);
  return needed ? copy_(copy, tensor) : copy;
}

/// False if the shared kernels should compute it. The result may then hold the bias.
inline bool convolve_by_vendor(const Queue& queue, const Convolution& conv, const args::convolution& args,
                               const Tensor& result) {
  constexpr double kLeastMultiplications = 1 << 20;
  if (conv.multiplications() < kLeastMultiplications || conv.channels * conv.filters == 1 ||
      std::max({args.input.numel(), args.weight.numel(), result.numel()}) > INT32_MAX) {
    return false;
  }
  Window window = conv.window;
  window.rank = std::max(window.rank, 2);
  for (WindowAxis& axis : window.axes) {
    // Any padding at the end will do that gives as many windows. Equal sides are the most widely served.
    if (axis.after < axis.before && axis.before - axis.after < axis.stride && conv.transposed) axis.after = axis.before;
    if (axis.after < 0 || std::max({axis.size + axis.before + axis.after, axis.stride, axis.dilation}) > INT32_MAX) {
      return false;
    }
  }
  if (!has_convolution(queue)) return false;

  const auto widened = [&](const Tensor& tensor) { return with_vendor_rank(tensor, conv.window.rank, window.rank); };
  const Tensor target = widened(result);
  const bool channels_last = !target.is_contiguous() && is_channels_last(target);
  const VendorConvolution call{window,
                               conv.transposed,
                               in_vendor_layout(queue, widened(args.input), channels_last, true),
                               in_vendor_layout(queue, widened(args.weight), channels_last, true),
                               in_vendor_layout(queue, target, channels_last, false),
                               conv.bias != nullptr};
  if (call.adds) {
    // Adding the bias afterwards would round a half type twice.
    Dims strides(target.ndim(), 0);
    strides[1] = conv.bias_stride;
    copy_(call.result, args.bias->as_strided(target.shape(), strides));
  }
  if (!convolve(queue, call)) return false;
  if (call.result.raw_data() != target.raw_data()) copy_(target, call.result);
  return true;
}

}  // namespace opdock::gpu
