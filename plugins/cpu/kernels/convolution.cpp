// `convolution`: chooses among the matrix product, the kernels for special cases, and the staged one, which takes any.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/convolutions.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/plugin.hpp>
#include <vector>

#include "conv/by_taps.hpp"
#include "conv/depthwise.hpp"
#include "conv/staged.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// In larger images, rows are long enough for the staged kernel to beat turning them round.
constexpr std::int64_t kMostTurnedCells = 1024;

/// Filters of one cell over channels-last images are a linear layer.
bool convolve_as_linear(const Convolution& conv, const args::convolution& args, const Tensor& result) {
  const auto is_pointwise = [](const WindowAxis& axis) { return BlockAxis{axis}.is_pointwise(); };
  if (conv.groups > 1 || conv.input.channel != 1 || conv.result.channel != 1 || conv.channels == 0 ||
      !std::ranges::all_of(conv.window.axes, is_pointwise)) {
    return false;
  }
  const std::int64_t cells = result.numel() / conv.filters;
  const WindowRuns inputs(conv, conv.input);
  const WindowRuns results(conv, conv.result);
  if (inputs.length < cells || results.length < cells) return false;
  linear_out(result.as_strided({cells, conv.filters}, {results.stride, 1}),
             args.input.as_strided({cells, conv.channels}, {inputs.stride, 1}),
             args.weight.as_strided({conv.filters, conv.channels}, {conv.weight.outer, conv.weight.channel}),
             args.bias);
  return true;
}

bool has_adjacent_channels(const Convolution& conv) { return conv.input.group == 1 && conv.result.group == 1; }

template <class S>
bool suits_depthwise(const Convolution& conv) {
  return conv.channels == 1 && conv.filters == 1 && conv.groups >= Vec<S>::kLanes &&
         conv.taps() <= kMostDepthwiseTaps &&
         (has_adjacent_channels(conv) || conv.window.total(&WindowAxis::size) <= kMostTurnedCells);
}

/// False if padding must count as zeros, and leaving it out would not give the same.
template <class S>
bool convolve_by_channel(const Convolution& conv, bool skips_padding) {
  const DepthwiseFilters<S> filters(conv);
  if (!skips_padding && conv.reads_padding() && !filters.has_finite_weights()) return false;
  if (!has_adjacent_channels(conv)) {
    convolve_depthwise_turned(conv, filters);
    return true;
  }
  visit_dtype<args::convolution::kDTypes>(conv.input.dtype, [&]<class T>() {
    if constexpr (std::is_same_v<Computed<T>, S>) convolve_depthwise<T>(conv, filters);
  });
  return true;
}

/// A copy in `dtype`, if it needs one, in which `dim` is innermost.
Tensor with_innermost(const Tensor& tensor, int dim, DType dtype) {
  if (tensor.strides()[dim] == 1) return to(tensor, dtype);
  Dims others(tensor.shape());
  others[dim] = 1;
  Dims strides = contiguous_strides(others);
  for (std::int64_t& stride : strides) stride *= tensor.size(dim);
  strides[dim] = 1;
  return copy_(Tensor::allocate({tensor.numel()}, dtype).as_strided(tensor.shape(), strides), tensor);
}

/// The share of the terms that are not on padding. It is 0 if some tap never is, whose weight would go unseen.
double share_inside(const Convolution& conv) {
  double share = 1;
  for (const WindowAxis& axis : conv.window.axes) {
    std::int64_t inside = 0;
    for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
      if (axis.windows_inside(tap).size() == 0) return 0;
      inside += axis.windows_inside(tap).size();
    }
    share *= static_cast<double>(inside) / static_cast<double>(axis.kernel * axis.count);
  }
  return share;
}

/// It takes enough channels to repay adding each tap to the sums, enough windows to repay packing the weights, and
/// enough padding to repay turning the images round. A sum must not pass 256 runs, nor an offset overflow on padding.
template <class S>
bool suits_taps(const Convolution& conv) {
  const auto is_modest = [](const WindowAxis& axis) {
    return axis.span() <= 2 * axis.size + 1 && std::max(axis.before, axis.after) < axis.span();
  };
  const bool fills_panels = conv.filters >= 4 * kPanelFilters<S> || conv.filters % kPanelFilters<S> == 0;
  if (conv.channels < 32 || !fills_panels || conv.taps() == 1 || conv.taps() > kMostListedTaps ||
      conv.batch * conv.window.total(&WindowAxis::count) < 16 ||
      divide_up(conv.channels, channels_at_a_time(conv)) * conv.taps() > 256 ||
      !std::ranges::all_of(conv.window.axes, is_modest)) {
    return false;
  }
  const double share = share_inside(conv);
  return conv.transposed || (share > 0 && (conv.input.channel == 1 || share < 0.93));
}

/// False if padding must count as zeros, and leaving it out may not have given the same.
template <class S>
bool convolve_tap_by_tap(Convolution conv, const args::convolution& args) {
  const int rank = conv.window.rank;
  const Tensor input = with_innermost(args.input, args.input.ndim() - rank - 1, dtype_of<S>);
  conv.input = Grids::of_images(input, rank, conv.channels);
  Tensor weight;
  if (conv.transposed) {
    // Its filters' taps would else be packed one at a time.
    weight = with_innermost(args.weight, 0, args.weight.dtype());
    conv.weight = Grids::of_filters(weight, conv.groups, true);
  }
  bool is_finite = true;
  conv.for_each_phase([&](const Convolution& plain) {
    plain.channels == 0 ? convolve_staged<S>(plain) : void(is_finite &= convolve_by_taps<S>(plain));
  });
  return conv.transposed || is_finite || !conv.reads_padding();
}

/// A weight that is not finite spoils every result of its filter, so the first of each tells.
bool starts_finite(const Convolution& conv) {
  std::vector<double> firsts(conv.groups * conv.filters);
  copy_run({conv.result.data, 0, conv.result.channel, to_c(conv.result.dtype)}, run_at(firsts.data()),
           std::ssize(firsts));
  return std::ranges::all_of(firsts, [](double first) { return std::isfinite(first); });
}

/// It declines a transposed convolution whose padding may have met such a weight. The decomposition has no padding.
template <class S>
Outcome convolve(const args::convolution& args, const Tensor& result) {
  Convolution conv(args, result);
  if (convolve_as_linear(conv, args, result)) return Outcome::done;
  if (suits_taps<S>(conv) && convolve_tap_by_tap<S>(conv, args)) return Outcome::done;

  // The terms of a transposed filter would else lie so far apart that they evict one another from the cache.
  const Tensor weight =
      conv.transposed && conv.channels > 1 ? with_innermost(args.weight, 0, dtype_of<S>) : to(args.weight, dtype_of<S>);
  conv.weight = Grids::of_filters(weight, conv.groups, conv.transposed);
  // The staged kernel would gather the few colours of a picture one element at a time, and once for each plane.
  const bool is_picture =
      conv.input.channel == 1 && conv.groups == 1 && conv.channels > 1 && conv.channels <= 4 && conv.taps() > 1;
  const Tensor input = is_picture ? contiguous(args.input) : args.input;
  conv.input = Grids::of_images(input, conv.window.rank, conv.channels);

  bool is_right = true;
  conv.for_each_phase([&](const Convolution& plain) {
    if (!is_right || (suits_depthwise<S>(plain) && convolve_by_channel<S>(plain, conv.transposed))) return;
    convolve_staged<S>(plain);
    is_right = !conv.transposed || !plain.reads_padding() || starts_finite(plain);
  });
  return is_right ? Outcome::done : Outcome::declined;
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::convolve<float>>(dtypes::half | DType::float32, {.takes = kAnyStrides});
  registrar.add_kernel<cpu::convolve<double>>(DType::float64, {.takes = kAnyStrides});
}
