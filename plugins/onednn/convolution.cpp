// `convolution`, for the calls that oneDNN computes faster than the cpu plugin and as exactly.
#include <array>
#include <cmath>
#include <cstdint>
#include <opdock/args/convolutions.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/plugin.hpp>

#include "convolution_layouts.hpp"
#include "runtime.hpp"
#include "subnormals.hpp"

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
    // Its fast kernels take channels-last images as they are, but not contiguous ones.
    const ConvolutionLayouts given{layout_of(args.input), layout_of_filters(conv, args.weight), layout_of(result)};
    const bool as_they_are = !args.input.is_contiguous() && !result.is_contiguous();
    return describe(conv, args.bias ? layout_of(*args.bias) : Layout(), given,
                    {as_they_are ? given.source : preferred(given.source), preferred(given.weights),
                     as_they_are ? given.target : preferred(given.target)});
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
