// `convolution`, for the calls that oneDNN computes faster than the cpu plugin and as exactly.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <opdock/args/convolutions.hpp>
#include <opdock/channels_last.hpp>
#include <opdock/convolution.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/plugin.hpp>
#include <vector>

#include "runtime.hpp"
#include "subnormals.hpp"

namespace opdock::onednn {
namespace {

constexpr double kMinMultiplications = 1 << 22;
/// With fewer windows, or fewer filters to a group, the reorders take longer than oneDNN saves.
constexpr std::int64_t kMinWindows = 32;
constexpr std::int64_t kMinFilters = 16;
/// Its float32 kernels add all of a result's terms one after another, and this many equal ones near the error bound.
constexpr std::int64_t kMaxFloatDepth = 1280;

using Layout = dnnl::memory::desc;

bool is_dense(const Tensor& tensor) {
  return tensor.numel() <= kMaxElements && (tensor.is_contiguous() || is_channels_last(tensor));
}

/// Beside vectors as wide as its own it gains only about a tenth, so the reorders must cost less.
bool beats_wide_vectors(const Convolution& conv) {
  const std::int64_t windows = conv.batch * conv.window.total(&WindowAxis::count);
  if (conv.taps() == 1 || conv.groups > 1) return false;
  if (conv.input.channel == 1) return windows >= (conv.transposed || conv.channels < kMinFilters ? 128 : 512);
  return conv.channels >= kMinFilters && conv.taps() >= 9 && windows >= (conv.transposed ? 128 : 512);
}

/// The most terms in one result.
std::int64_t depth_of(const Convolution& conv) {
  std::int64_t depth = conv.channels;
  for (const WindowAxis& axis : conv.window.axes) {
    depth *= divide_up(axis.kernel, conv.transposed ? axis.stride / std::gcd(axis.stride, axis.dilation) : 1);
  }
  return depth;
}

bool suits_onednn(const Convolution& conv, const args::convolution& args, const Tensor& result) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.before < axis.span() && axis.after >= 0 && axis.after < axis.span() &&
           std::max({axis.span(), axis.stride, axis.dilation}) <= kMaxElements;
  };
  return conv.multiplications() >= kMinMultiplications && conv.filters >= kMinFilters &&
         conv.batch * conv.window.total(&WindowAxis::count) >= kMinWindows &&
         depth_of(conv) <= (result.dtype() == DType::float32 ? kMaxFloatDepth : kMaxDepth) &&
         args.input.ndim() == args.weight.ndim() && is_dense(args.input) && is_dense(args.weight) && is_dense(result) &&
         (!args.bias || args.bias->is_contiguous()) && std::ranges::all_of(conv.window.axes, is_plain);
}

/// Whether oneDNN multiplies padding as zeros or leaves it out varies, which shows only if a weight is not finite.
bool could_differ(const Convolution& conv, const args::convolution& args) {
  return ((conv.transposed || conv.reads_padding()) && !std::isfinite(item(sum(args.weight)).to<double>())) ||
         (args.input.dtype() == DType::bfloat16 &&
          may_meet_subnormals(args.input, args.weight, args.bias ? *args.bias : Tensor()));
}

PrimitiveKey key_of(const Convolution& conv, const args::convolution& args, const Tensor& result) {
  PrimitiveKey key{conv.transposed ? dnnl_deconvolution : dnnl_convolution, to_c(result.dtype()), args.bias ? 1 : 0};
  for (const WindowAxis& axis : conv.window.axes)
    key.insert(key.end(), {axis.stride, axis.dilation, axis.before, axis.after});
  for (const Tensor* tensor : {&args.input, &args.weight, &result}) {
    key.push_back(tensor->is_contiguous() ? 1 : 0);
    key.insert(key.end(), tensor->shape().begin(), tensor->shape().end());
  }
  return key;
}

dnnl::memory::dims dims_of(IntSpan list) { return {list.begin(), list.end()}; }

/// With the usual strides for sizes of 1 too.
Layout layout_of(const Tensor& tensor) {
  const IntSpan shape = tensor.shape();
  return {dims_of(shape), type_of(tensor.dtype()),
          dims_of(tensor.is_contiguous() ? contiguous_strides(shape) : channels_last_strides(shape))};
}

/// As [groups, filters, channels, ...], with no first dimension for a single group.
Layout layout_of_filters(const Convolution& conv, const Tensor& weight) {
  Layout layout = layout_of(weight);
  dnnl::memory::dims shape = layout.get_dims();
  const int first = conv.groups > 1 ? 1 : 0;
  if (conv.groups > 1) {
    shape[0] /= conv.groups;
    shape.insert(shape.begin(), conv.groups);
    layout = layout.reshape(shape);
  }
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (conv.transposed) std::swap(order[first], order[first + 1]);
  return layout.permute_axes(order);
}

Layout preferred(const Layout& layout) {
  return {layout.get_dims(), layout.get_data_type(), dnnl::memory::format_tag::any};
}

/// Its fast kernels take channels-last images as they are, but not contiguous ones.
template <class Primitive>
Description describe(const Convolution& conv, const args::convolution& args, const Tensor& result,
                     dnnl::algorithm algorithm) {
  const Layout source = layout_of(args.input);
  const Layout weights = layout_of_filters(conv, args.weight);
  const Layout target = layout_of(result);
  const bool as_they_are = !args.input.is_contiguous() && !result.is_contiguous();
  dnnl::memory::dims gaps = dims_of(conv.window.list(&WindowAxis::dilation));
  for (dnnl::memory::dim& gap : gaps) --gap;
  Description description(typename Primitive::primitive_desc(
      engine(), dnnl::prop_kind::forward_inference, algorithm, as_they_are ? source : preferred(source),
      preferred(weights), args.bias ? layout_of(*args.bias) : Layout(), as_they_are ? target : preferred(target),
      dims_of(conv.window.list(&WindowAxis::stride)), gaps, dims_of(conv.window.list(&WindowAxis::before)),
      dims_of(conv.window.list(&WindowAxis::after)), strict_attributes(), /*allow_empty=*/true));
  description.layouts = {{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, target}};
  return description;
}

template <bool AlwaysWins>
Outcome convolve(const args::convolution& args, const Tensor& result) {
  if (result.numel() < kMinWindows * kMinFilters) return Outcome::declined;
  const Convolution conv(args, result);
  if (!AlwaysWins && !beats_wide_vectors(conv)) return Outcome::declined;
  if (!suits_onednn(conv, args, result) || could_differ(conv, args)) return Outcome::declined;
  const std::array<Argument, 4> arguments{{{DNNL_ARG_SRC, conv.input.data},
                                           {DNNL_ARG_WEIGHTS, conv.weight.data},
                                           {DNNL_ARG_DST, conv.result.data},
                                           {DNNL_ARG_BIAS, conv.bias}}};
  const auto described = [&] {
    return conv.transposed
               ? describe<dnnl::deconvolution_forward>(conv, args, result, dnnl::algorithm::deconvolution_direct)
               : describe<dnnl::convolution_forward>(conv, args, result, dnnl::algorithm::convolution_direct);
  };
  const bool served = run(key_of(conv, args, result), described, std::span(arguments).first(args.bias ? 4 : 3));
  return served ? Outcome::done : Outcome::declined;
}

}  // namespace
}  // namespace opdock::onednn

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.priority = 10, .takes = kAnyStrides, .variant = onednn::instruction_set()};
  const DTypeSet won = onednn::dtypes_that_it_wins();
  if (!won.empty()) registrar.add_kernel<onednn::convolve<true>>(won, options);
  if (!won.contains(DType::float32)) registrar.add_kernel<onednn::convolve<false>>(DType::float32, options);
}
