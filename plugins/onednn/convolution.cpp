// `convolution`, for the calls that oneDNN computes faster than the cpu plugin and as exactly.
#include <array>
#include <cstdint>
#include <opdock/args/convolutions.hpp>
#include <opdock/families/bfloat16_dots.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/plugin.hpp>

#include "convolution_layouts.hpp"
#include "runtime.hpp"

namespace opdock::onednn {
namespace {

constexpr double kMinMultiplications = 1 << 22;
/// With fewer windows, or fewer filters to a group, the reorders take longer than oneDNN saves.
constexpr std::int64_t kMinWindows = 32;
constexpr std::int64_t kMinFilters = 16;

/// Beside vectors as wide as its own it gains only about a tenth, so the reorders must cost less.
bool beats_wide_vectors(const Convolution& conv) {
  const std::int64_t windows = conv.batch * conv.window.total(&WindowAxis::count);
  if (conv.taps() == 1 || conv.groups > 1) return false;
  if (conv.input.channel == 1) return windows >= (conv.transposed || conv.channels < kMinFilters ? 128 : 512);
  return conv.channels >= kMinFilters && conv.taps() >= 9 && windows >= (conv.transposed ? 128 : 512);
}

bool suits_onednn(const Convolution& conv, const args::convolution& args, const Tensor& result) {
  return conv.multiplications() >= kMinMultiplications && conv.filters >= kMinFilters &&
         conv.batch * conv.window.total(&WindowAxis::count) >= kMinWindows && can_describe(conv, args) &&
         is_dense(result);
}

/// Whether the contract allows what oneDNN has written. A weight that is not finite spoils some result, unless its tap
/// is always on padding, so the results can stand in for more numerous weights.
bool is_acceptable(const Convolution& conv, const args::convolution& args, const Tensor& result) {
  if (needs_finite_weights(conv)) {
    const bool results_tell = result.numel() < args.weight.numel() && conv.share_inside() > 0;
    if (!(results_tell && exponents_of(result).are_finite()) && !exponents_of(args.weight).are_finite()) return false;
  }
  return result.dtype() != DType::bfloat16 || lost_no_subnormals(args, result);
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

template <bool AlwaysWins>
Outcome convolve(const args::convolution& args, const Tensor& result) {
  if (result.numel() < kMinWindows * kMinFilters) return Outcome::declined;
  const Convolution conv(args, result);
  if (!AlwaysWins && !beats_wide_vectors(conv)) return Outcome::declined;
  if (!suits_onednn(conv, args, result)) return Outcome::declined;
  const std::array<Argument, 4> arguments{{{DNNL_ARG_SRC, conv.input.data},
                                           {DNNL_ARG_WEIGHTS, conv.weight.data},
                                           {DNNL_ARG_DST, conv.result.data},
                                           {DNNL_ARG_BIAS, conv.bias}}};
  const auto described = [&] {
    // Its fast kernels take channels-last images as they are, but not contiguous ones.
    const ConvolutionLayouts given{layout_of(args.input), layout_of_filters(conv, args.weight), layout_of(result)};
    const bool as_they_are = !args.input.is_contiguous() && !result.is_contiguous();
    return describe(conv, args.bias ? layout_of(*args.bias) : Layout(), given,
                    {as_they_are ? given.source : preferred(given.source), preferred(given.weights),
                     as_they_are ? given.target : preferred(given.target)});
  };
  const bool served = run(key_of(conv, args, result), described, std::span(arguments).first(args.bias ? 4 : 3));
  return served && is_acceptable(conv, args, result) ? Outcome::done : Outcome::declined;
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
