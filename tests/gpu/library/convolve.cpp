// The device with warps of 32 has a library for convolutions, as CUDA does, and the other has none, as HIP does not.
#include "library/convolve.hpp"

#include <opdock/families/channels_last.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/gpu/elements.hpp>
#include <opdock/gpu/pack.hpp>
#include <vector>

#include "enqueue.hpp"

namespace opdock::gpu {
namespace {

void check_call(const VendorConvolution& call) {
  const bool channels_last =
      !call.input.is_contiguous() || !call.weight.is_contiguous() || !call.result.is_contiguous();
  for (const Tensor* tensor : {&call.input, &call.weight, &call.result}) {
    const Dims strides = channels_last ? channels_last_strides(tensor->shape()) : contiguous_strides(tensor->shape());
    if (tensor->ndim() != call.window.rank + 2 || call.window.rank < 2 || tensor->strides() != strides ||
        !is_aligned(tensor->raw_data(), kPackBytes)) {
      fail<PluginError>("the library takes no such tensor: ", tensor->shape(), " with the strides ", tensor->strides());
    }
  }
  for (const WindowAxis& axis : call.window.axes) {
    if (axis.after < 0 || (axis.before + axis.size + axis.after - axis.span()) / axis.stride + 1 != axis.count) {
      fail<PluginError>("the padding does not give ", axis.count, " windows");
    }
  }
}

/// Calls `visit(cell, window, weight)` with the offsets of one filter's terms, in one channel.
template <class Visit>
void for_each_term(const Window& window, const Grids& cells, const Grids& windows, const Grids& weight, Visit visit,
                   int along = 0, std::int64_t cell = 0, std::int64_t number = 0, std::int64_t tap_offset = 0) {
  const WindowAxis& axis = window.axes[along];
  for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
    const WindowRange inside = axis.windows_inside(tap);
    for (std::int64_t each = inside.begin; each < inside.end; ++each) {
      const std::int64_t from = cell + axis.cell(each, tap) * cells.cells[along];
      const std::int64_t to = number + each * windows.cells[along];
      const std::int64_t by = tap_offset + tap * weight.cells[along];
      along + 1 == kMaxWindowRank ? visit(from, to, by)
                                  : for_each_term(window, cells, windows, weight, visit, along + 1, from, to, by);
    }
  }
}

template <class T>
void convolve_as(const Queue& queue, const VendorConvolution& call) {
  const Tensor& large = call.transposed ? call.result : call.input;
  const Tensor& small = call.transposed ? call.input : call.result;
  const std::int64_t images = small.size(0);
  const std::int64_t channels = call.weight.size(1);
  const std::int64_t all_filters = small.size(1);
  const std::int64_t filters = all_filters / (large.size(1) / channels);
  const std::int64_t count = call.result.numel();
  const Grids cells = Grids::of_images(large, call.window.rank, 1);
  const Grids windows = Grids::of_images(small, call.window.rank, 1);
  const Grids weight = Grids::of_filters(call.weight, 1, false);
  const auto read = [](const Grids& grids, std::int64_t at) {
    return convert<double>(static_cast<T*>(grids.data)[at]);
  };

  enqueue(queue, [=, geometry = call.window, transposed = call.transposed, adds = call.adds] {
    const Grids& input = transposed ? windows : cells;
    const Grids& result = transposed ? cells : windows;
    std::vector<double> sums(count);
    for (std::int64_t index = 0; index < images * all_filters * channels; ++index) {
      const std::int64_t image = index / channels / all_filters;
      const std::int64_t filter = index / channels % all_filters;
      const auto add = [&](std::int64_t cell, std::int64_t window, std::int64_t tap) {
        sums[transposed ? cell : window] += read(input, transposed ? window : cell) * read(weight, tap);
      };
      for_each_term(geometry, cells, windows, weight, add, 0,
                    image * cells.outer + (filter / filters * channels + index % channels) * cells.channel,
                    image * windows.outer + filter * windows.channel,
                    filter * weight.outer + index % channels * weight.channel);
    }
    for (std::int64_t at = 0; at < count; ++at) {
      static_cast<T*>(result.data)[at] = convert<T>(sums[at] + (adds ? read(result, at) : 0));
    }
  });
}

}  // namespace

bool has_convolution(const Queue& queue) { return queue.warp_size() == kMinWarpSize; }

bool convolve(const Queue& queue, const VendorConvolution& call) {
  check_call(call);
  if (call.weight.size(0) % 8 == 7) return false;  // a real library declines some calls
  visit_stored<dtypes::floating>(call.input.dtype(), [&]<class T>() { convolve_as<T>(queue, call); });
  return true;
}

}  // namespace opdock::gpu
