// `convolution`: chooses among the matrix product, the kernels for special cases, and the staged one, which takes any.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/convolutions.hpp>
#include <opdock/families/bfloat16_dots.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/plugin.hpp>
#include <vector>

#include "conv/by_regions.hpp"
#include "conv/depthwise.hpp"
#include "conv/staged.hpp"
#include "precisions.hpp"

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
  const CellRuns inputs(conv, conv.input, conv.input_sizes());
  const CellRuns results(conv, conv.result, conv.result_sizes());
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

/// The input as T, with each group's channels adjacent. It is copied unless it is so already.
template <class T>
Tensor turned_input(Convolution& conv, const Tensor& input) {
  constexpr std::int64_t kPacking = RegionPlan<T>::kPacking;
  const DType dtype = kPacking == 2 ? DType::bfloat16 : dtype_of<gemm::Sum<T>>;
  Grids& images = conv.input;
  Dims shape{conv.batch, conv.groups, conv.channels};
  Dims strides{images.outer, images.group, images.channel};
  for (int along = 0; along < kMaxWindowRank; ++along) {
    shape.push_back(conv.window.axes[along].*conv.input_sizes());
    strides.push_back(images.cells[along]);
  }
  const auto is_whole = [](std::int64_t elements) { return elements % kPacking == 0; };
  const bool is_turned = images.dtype == dtype && (images.channel == 1 || conv.channels == 1) &&
                         is_whole(conv.channels) && is_whole(images.outer) &&
                         std::ranges::all_of(images.cells, is_whole);
  Tensor turned;
  if (!is_turned) {
    const std::int64_t channels = gemm::round_up(conv.channels, kPacking);
    const Dims dense = contiguous_strides({shape[0], shape[3], shape[4], shape[5], shape[1], channels});
    turned = Tensor::allocate({conv.batch * dense[0]}, dtype);
    if (channels > conv.channels) copy_(turned, 0);
    copy_(turned.as_strided(shape, {dense[0], dense[4], 1, dense[1], dense[2], dense[3]}),
          input.as_strided(shape, strides));
    images = {turned.raw_data(), dtype, dense[4], dense[0], 1, {dense[1], dense[2], dense[3]}};
  }
  images.group /= kPacking;
  images.outer /= kPacking;
  for (std::int64_t& stride : images.cells) stride /= kPacking;
  return turned;
}

/// A sum must not pass 256 runs, nor an offset overflow on padding. One channel and one filter would fill no vector.
bool fits_regions(const Convolution& conv) {
  return conv.channels * conv.filters > 1 && conv.taps() <= kRegionTerms && has_modest_padding(conv) &&
         divide_up(conv.channels, kRegionTerms / conv.taps()) <= 256 && (conv.transposed || conv.share_inside() > 0);
}

/// Turning planar images round is repaid by many taps of which some lie on padding.
bool gains_by_regions(const Convolution& conv) {
  return conv.transposed || conv.input.channel == 1 || (conv.taps() >= 9 && conv.share_inside() < 0.96);
}

bool gains_by_pairs(const Convolution& conv) {
  static const bool kIsFast = has_fast_bfloat16_dots();
  return kIsFast && conv.input.dtype == DType::bfloat16 && conv.channels > 1 &&
         conv.multiplications() > (gains_by_regions(conv) ? 1 << 16 : 1 << 19);
}

/// False if padding must count as zeros and leaving it out may not have given the same, or if subnormals were lost.
template <class T>
bool convolve_turned(Convolution conv, const args::convolution& args, const Tensor& result) {
  const Tensor input = turned_input<T>(conv, args.input);
  if (!convolve_by_regions<T>(conv) && !conv.transposed && conv.reads_padding()) return false;
  return !std::is_same_v<T, gemm::Pair> || lost_no_subnormals(args, result);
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
  if constexpr (gemm::kMayTakePairs && std::is_same_v<S, float>) {
    if (fits_regions(conv) && gains_by_pairs(conv) && convolve_turned<gemm::Pair>(conv, args, result))
      return Outcome::done;
  }
  if (fits_regions(conv) && gains_by_regions(conv) && convolve_turned<S>(conv, args, result)) return Outcome::done;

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
  cpu::for_each_precision(
      [&]<class S>(DTypeSet dtypes) { registrar.add_kernel<cpu::convolve<S>>(dtypes, {.takes = kAnyStrides}); });
}
