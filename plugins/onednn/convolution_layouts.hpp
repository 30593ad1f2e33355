// A convolution in oneDNN's terms, for its kernel and its fuser.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <opdock/families/channels_last.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/fusers/convolution_layer.hpp>
#include <vector>

#include "runtime.hpp"

namespace opdock::onednn {

using Layout = dnnl::memory::desc;

inline bool is_dense(const Tensor& tensor) {
  return tensor.numel() <= kMaxElements && (tensor.is_contiguous() || is_channels_last(tensor));
}

/// The most terms in one result.
inline std::int64_t depth_of(const Convolution& conv) {
  std::int64_t depth = conv.channels;
  for (const WindowAxis& axis : conv.window.axes) {
    depth *= divide_up(axis.kernel, conv.transposed ? axis.stride / std::gcd(axis.stride, axis.dilation) : 1);
  }
  return depth;
}

/// Whether oneDNN takes the operands, and keeps the error bound.
inline bool can_describe(const Convolution& conv, const args::convolution& args) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.before < axis.span() && axis.after >= 0 && axis.after < axis.span() &&
           std::max({axis.span(), axis.stride, axis.dilation}) <= kMaxElements;
  };
  return depth_of(conv) <= (args.input.dtype() == DType::float32 ? fusing::kMostSerialTerms : kMaxDepth) &&
         args.input.ndim() == args.weight.ndim() && is_dense(args.input) && is_dense(args.weight) &&
         (!args.bias || args.bias->is_contiguous()) && std::ranges::all_of(conv.window.axes, is_plain);
}

/// Whether oneDNN multiplies padding as zeros or leaves it out varies, which shows only if a weight is not finite.
inline bool needs_finite_weights(const Convolution& conv) { return conv.transposed || conv.reads_padding(); }

inline dnnl::memory::dims dims_of(IntSpan list) { return {list.begin(), list.end()}; }

/// With the usual strides for sizes of 1 too.
inline Layout layout_of(const Tensor& tensor) {
  const IntSpan shape = tensor.shape();
  return {dims_of(shape), type_of(tensor.dtype()),
          dims_of(tensor.is_contiguous() ? contiguous_strides(shape) : channels_last_strides(shape))};
}

/// As [groups, filters, channels, ...], with no first dimension for a single group.
inline Layout layout_of_filters(const Convolution& conv, const Tensor& weight) {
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

inline Layout preferred(const Layout& layout) {
  return {layout.get_dims(), layout.get_data_type(), dnnl::memory::format_tag::any};
}

struct ConvolutionLayouts {
  Layout source, weights, target;
};

/// A primitive that works in the layouts `wanted`, for a caller who has those `given`. `bias` may be empty.
inline Description describe(const Convolution& conv, const Layout& bias, const ConvolutionLayouts& given,
                            const ConvolutionLayouts& wanted) {
  dnnl::memory::dims gaps = dims_of(conv.window.list(&WindowAxis::dilation));
  for (dnnl::memory::dim& gap : gaps) --gap;
  const auto as = [&]<class Primitive>(dnnl::algorithm algorithm) {
    return Description(typename Primitive::primitive_desc(
        engine(), dnnl::prop_kind::forward_inference, algorithm, wanted.source, wanted.weights, bias, wanted.target,
        dims_of(conv.window.list(&WindowAxis::stride)), gaps, dims_of(conv.window.list(&WindowAxis::before)),
        dims_of(conv.window.list(&WindowAxis::after)), strict_attributes(), /*allow_empty=*/true));
  };
  Description description = conv.transposed
                                ? as.operator()<dnnl::deconvolution_forward>(dnnl::algorithm::deconvolution_direct)
                                : as.operator()<dnnl::convolution_forward>(dnnl::algorithm::convolution_direct);
  description.layouts = {{DNNL_ARG_SRC, given.source}, {DNNL_ARG_WEIGHTS, given.weights}, {DNNL_ARG_DST, given.target}};
  return description;
}

}  // namespace opdock::onednn
