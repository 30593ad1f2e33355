// `convolution`: chooses among the matrix product, the depthwise kernels and the staged kernel, which takes any case.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/convolutions.hpp>
#include <opdock/convolution.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/plugin.hpp>
#include <vector>

#include "conv/depthwise.hpp"
#include "conv/staged.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// In larger images, rows are long enough for the staged kernel to beat turning them round.
constexpr std::int64_t kMostTurnedCells = 1024;

/// The stride of the cells of all images as one sequence, or 0 if they form none.
std::int64_t stride_of_cells(const Convolution& conv, const Grids& images) {
  std::int64_t stride = 0;
  std::int64_t cells = 1;
  for (int along = kMaxWindowRank - 1; along >= -1; --along) {
    const std::int64_t size = along < 0 ? conv.batch : conv.window.axes[along].size;
    const std::int64_t step = along < 0 ? images.outer : images.cells[along];
    if (cells == 1) stride = step;
    if (size > 1 && step != cells * stride) return 0;
    cells *= size;
  }
  return stride;
}

/// Filters of one cell over channels-last images are a linear layer. That turns the weights round, where the staged
/// kernel would turn the images.
bool convolve_as_linear(const Convolution& conv, const args::convolution& args, const Tensor& result) {
  const auto is_pointwise = [](const WindowAxis& axis) { return BlockAxis{axis}.is_pointwise(); };
  if (conv.groups > 1 || conv.input.channel != 1 || conv.result.channel != 1 || conv.channels == 0 ||
      !std::ranges::all_of(conv.window.axes, is_pointwise)) {
    return false;
  }
  const std::int64_t cells = result.numel() / conv.filters;
  const std::int64_t input_stride = stride_of_cells(conv, conv.input);
  const std::int64_t result_stride = stride_of_cells(conv, conv.result);
  const bool has_few_cells = cells > 8 && cells * 2 < std::min(conv.channels, conv.filters);
  if (input_stride == 0 || result_stride == 0 || has_few_cells) return false;
  linear_out(result.as_strided({cells, conv.filters}, {result_stride, 1}),
             args.input.as_strided({cells, conv.channels}, {input_stride, 1}),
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
  if (!skips_padding && conv.reads_padding() && !filters.are_finite()) return false;
  if (!has_adjacent_channels(conv)) {
    convolve_depthwise_turned(conv, filters);
    return true;
  }
  visit_dtype<args::convolution::kDTypes>(conv.input.dtype, [&]<class T>() {
    if constexpr (std::is_same_v<Computed<T>, S>) convolve_depthwise<T>(conv, filters);
  });
  return true;
}

/// The weights in the type that is summed. Those of a transposed convolution also get their input channels innermost,
/// since a filter's would else lie so far apart that they evict one another from the cache.
Tensor arranged_weights(const args::convolution& args, const Convolution& conv, DType dtype) {
  const Tensor& weight = args.weight;
  if (!conv.transposed || conv.channels <= 1) return to(weight, dtype);
  Dims strides = contiguous_strides(weight.shape());
  for (std::int64_t& stride : strides) stride *= weight.size(0);
  strides[0] = 1;
  return copy_(Tensor::allocate({weight.numel()}, dtype).as_strided(weight.shape(), strides), weight);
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

  Tensor weights;
  if (conv.transposed || args.weight.dtype() != dtype_of<S>) {
    weights = arranged_weights(args, conv, dtype_of<S>);
    conv.weight = Grids::of_filters(weights, conv.groups, conv.transposed);
  }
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
