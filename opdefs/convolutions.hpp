// The shape rule and the decomposition of `convolution`, and the composites of each rank.
#pragma once

#include <cstdint>
#include <opdock/args/convolutions.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/convolutions.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>

#include "products.hpp"

namespace opdock::rules {

/// Gives the result's channels.
inline std::int64_t check_filters(const args::convolution& args, std::int64_t channels) {
  const IntSpan weight = args.weight.shape();
  if (args.groups < 1) fail<ValueError>("'groups' must be at least 1, got ", args.groups);
  if (weight[0] < args.groups || weight[0] % args.groups != 0) {
    fail<ValueError>("'weight' of the shape ", weight, " does not divide into ", args.groups, " groups");
  }
  if (args.transposed && weight[1] == 0) fail<ValueError>("'weight' of the shape ", weight, " has no filters");
  const std::int64_t expected = args.transposed ? weight[0] : weight[1] * args.groups;
  if (channels != expected) {
    fail<ValueError>("'input' of the shape ", args.input.shape(), " has ", channels,
                     " channels, but 'weight' of the shape ", weight, " with groups=", args.groups, " takes ",
                     expected);
  }
  return args.transposed ? weight[1] * args.groups : weight[0];
}

inline void convolved_shape(const args::convolution& args, Plan& plan) {
  const IntSpan input = args.input.shape();
  const int rank = args.weight.ndim() - 2;
  if (rank < 1 || rank > kMaxWindowRank) fail<ValueError>("'weight' must be 3-d to 5-d, got ", args.weight.shape());
  if (input.rank() != rank + 1 && input.rank() != rank + 2) {
    fail<ValueError>("'input' must be ", rank + 2, "-d, or ", rank + 1, "-d with no batch, got the shape ", input);
  }
  require_same_dtype(plan, args.input, args.weight);
  Dims shape(input.first(input.size() - rank));
  if (args.input.numel() == 0 && count_elements(shape) > 0) {
    fail<ValueError>("'input' of the shape ", input, " has no cells");
  }
  shape.back() = check_filters(args, shape.back());
  if (args.bias) {
    require_same_dtype("input", args.input, "bias", *args.bias);
    if (args.bias->shape() != IntSpan{shape.back()}) {
      fail<ValueError>("'bias' must have the shape [", shape.back(), "], got ", args.bias->shape());
    }
  }
  const IntSpan extra = args.output_padding;
  if (!args.transposed && extra != IntSpan{0} && extra != Dims(rank, 0)) {
    fail<ValueError>("'output_padding' must be 0 unless it is transposed, got ", extra);
  }
  shape.append(window_of(args).list(args.transposed ? &WindowAxis::size : &WindowAxis::count));
  plan.result(shape, args.input.dtype(), args.input);
}

/// `images` as [batch, channels, depth, height, width].
inline Tensor with_three_axes(const Tensor& images, int rank) {
  const bool has_batch = images.ndim() == rank + 2;
  Dims shape{has_batch ? images.size(0) : 1, images.size(-rank - 1)};
  shape.append(Dims(kMaxWindowRank - rank, 1));
  shape.append(images.shape().last(rank));
  return reshape(images, shape);
}

inline Tensor zero_images(const Tensor& like, IntSpan shape) {
  return copy_(Tensor::allocate(shape, like.dtype(), like.device()), 0);
}

/// Copies what each window covers into a column, and multiplies by the filters.
inline Tensor gather_and_multiply(const Tensor& images, const Tensor& weight, const Window& window,
                                  std::int64_t groups) {
  Dims padded_shape(images.shape().first(2));
  for (const WindowAxis& axis : window.axes) padded_shape.push_back(axis.before + axis.size + axis.after);
  Tensor padded = images;
  if (images.shape() != padded_shape) {
    padded = zero_images(images, padded_shape);
    std::int64_t corner = 0;
    for (int axis = 0; axis < kMaxWindowRank; ++axis) corner += window.axes[axis].before * padded.stride(2 + axis);
    if (images.numel() > 0) copy_(padded.as_strided(images.shape(), padded.strides(), corner), images);
  }
  Dims shape(padded.shape().first(2));
  Dims strides(padded.strides().first(2));
  for (const bool is_tap : {true, false}) {
    for (int along = 0; along < kMaxWindowRank; ++along) {
      const WindowAxis& axis = window.axes[along];
      shape.push_back(is_tap ? axis.kernel : axis.count);
      strides.push_back(shape.back() == 1 ? 0 : (is_tap ? axis.dilation : axis.stride) * padded.stride(2 + along));
    }
  }
  const std::int64_t depth = weight.numel() / weight.size(0);
  return matmul(
      reshape(weight, {groups, weight.size(0) / groups, depth}),
      reshape(padded.as_strided(shape, strides), {shape[0], groups, depth, window.total(&WindowAxis::count)}));
}

/// Multiplies each cell by the filters, and adds the products of one tap at a time to the result.
inline Tensor multiply_and_scatter(const Tensor& images, const Tensor& weight, const Window& window,
                                   std::int64_t groups) {
  const std::int64_t channels = weight.size(0) / groups;
  const std::int64_t taps = window.total(&WindowAxis::kernel);
  const std::int64_t cells = window.total(&WindowAxis::count);
  const Tensor filters = transpose(reshape(weight, {groups, channels, weight.size(1) * taps}), 1, 2);
  Dims shape{images.size(0), groups * weight.size(1)};
  Dims by_tap = shape;
  by_tap.push_back(taps);
  for (const WindowAxis& axis : window.axes) {
    shape.push_back(axis.size);
    by_tap.push_back(axis.count);
  }
  const Tensor products = reshape(matmul(filters, reshape(images, {shape[0], groups, channels, cells})), by_tap);
  Tensor result = zero_images(images, shape);
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    Tensor from = select(products, 2, tap);
    Tensor to = result;
    std::int64_t rest = tap;
    for (int along = kMaxWindowRank - 1; along >= 0; rest /= window.axes[along--].kernel) {
      const WindowAxis& axis = window.axes[along];
      const WindowRange inside = axis.windows_inside(rest % axis.kernel);
      const std::int64_t first = inside.size() > 0 ? axis.cell(inside.begin, rest % axis.kernel) : 0;
      from = narrow(from, 2 + along, inside.begin, inside.size());
      to = narrow(slice(to, 2 + along, first, std::nullopt, axis.stride), 2 + along, 0, inside.size());
    }
    add_(to, from);
  }
  return result;
}

inline Tensor convolution_by_matmul(const args::convolution& args) {
  const Window window = window_of(args);
  const Tensor images = with_three_axes(args.input, window.rank);
  Dims shape(args.input.shape().first(args.input.ndim() - window.rank));
  shape.back() = check_filters(args, shape.back());
  Dims bias_shape(window.rank + 1, 1);
  bias_shape[0] = shape.back();
  shape.append(window.list(args.transposed ? &WindowAxis::size : &WindowAxis::count));
  const auto convolve = args.transposed ? multiply_and_scatter : gather_and_multiply;
  Tensor result = reshape(convolve(images, args.weight, window, args.groups), shape);
  if (args.bias) add_(result, reshape(*args.bias, bias_shape));
  return result;
}

/// For either overload of a convolution or its transpose.
template <class Args>
Tensor convolution_of_rank(int rank, const Args& args, const Tensor& out) {
  constexpr bool kTransposed = requires { args.output_padding; };
  require_dimensions("weight", args.weight, rank + 2);
  IntSpan extra = WindowOptions::kZero;
  if constexpr (kTransposed) extra = args.output_padding;
  const IntSpan padding = padding_numbers(args);
  return out.defined() ? convolution_out(out, args.input, args.weight, args.bias, args.stride, padding, args.dilation,
                                         kTransposed, extra, args.groups, pads_to_same(args))
                       : convolution(args.input, args.weight, args.bias, args.stride, padding, args.dilation,
                                     kTransposed, extra, args.groups, pads_to_same(args));
}

template <class Args>
Tensor convolution_1d(const Args& args, const Tensor& out) {
  return convolution_of_rank(1, args, out);
}
template <class Args>
Tensor convolution_2d(const Args& args, const Tensor& out) {
  return convolution_of_rank(2, args, out);
}
template <class Args>
Tensor convolution_3d(const Args& args, const Tensor& out) {
  return convolution_of_rank(3, args, out);
}

}  // namespace opdock::rules
