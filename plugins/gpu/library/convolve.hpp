// The vendor's convolution.
#pragma once

#include <opdock/families/window.hpp>
#include <opdock/gpu/queue.hpp>

namespace opdock::gpu {

/// The tensors have the shapes that `convolution` takes, with a batch. They are all contiguous or all channels-last,
/// aligned to 16 bytes, and have from 1 to 2^31 - 1 elements.
struct VendorConvolution {
  Window window;  ///< of rank 2 or 3, with no negative padding
  bool transposed;
  Tensor input;
  Tensor weight;
  Tensor result;
  bool adds;  ///< to what the result holds
};

/// Whether the vendor has a library for it.
bool has_convolution(const Queue& queue);

/// False, with nothing queued, if it has no way to compute this in full precision and with the same bits in every run.
bool convolve(const Queue& queue, const VendorConvolution& call);

}  // namespace opdock::gpu
