// Shape rules and decompositions of `unfold` and `fold`.
#pragma once

#include <cstdint>
#include <opdock/args/patches.hpp>
#include <opdock/families/patches.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/rules.hpp>

#include "pooling/views.hpp"

namespace opdock::rules {

inline Dims unfolded_shape(const Tensor& image, const Window& window) {
  Dims shape(image.shape().first(image.ndim() - 3));
  shape.push_back(count_elements({image.size(-3), window[0].kernel, window[1].kernel}));
  shape.push_back(count_elements({window[0].count, window[1].count}));
  return shape;
}

inline Dims folded_shape(const Tensor& columns, const Window& window) {
  Dims shape(columns.shape().first(columns.ndim() - 2));
  shape.append({columns.size(-2) / window.total(&WindowAxis::kernel), window[0].size, window[1].size});
  return shape;
}

/// `columns` as `windows_of` has the cells: `[leading..., counts..., kernel...]`.
inline Tensor columns_as_windows(const Tensor& columns, const Window& window) {
  const std::int64_t tap = columns.stride(-2);
  const std::int64_t column = columns.stride(-1);
  Dims shape(folded_shape(columns, window));
  Dims strides(columns.strides().first(columns.ndim() - 2));
  shape[shape.rank() - 2] = window[0].count;
  shape[shape.rank() - 1] = window[1].count;
  shape.append({window[0].kernel, window[1].kernel});
  strides.append({tap * window.total(&WindowAxis::kernel), column * window[1].count, column});
  strides.append({tap * window[1].kernel, tap});
  return columns.as_strided(shape, strides);
}

inline void unfolded(const args::unfold& args, Plan& plan) {
  plan.result(unfolded_shape(args.input, patches_of_image(args)), args.input.dtype());
}

inline Tensor unfold_by_copy(const args::unfold& args, const Tensor& out) {
  const Window window = patches_of_image(args);
  Tensor result = out.defined()
                      ? out
                      : Tensor::allocate(unfolded_shape(args.input, window), args.input.dtype(), args.input.device());
  copy_(columns_as_windows(result, window), windows_of(padded_for(args.input, window, 0), window));
  return result;
}

inline void folded(const args::fold& args, Plan& plan) {
  plan.result(folded_shape(args.input, patches_of_columns(args)), args.input.dtype());
}

/// No two windows have the same cell under one tap, so each tap is one addition.
inline Tensor fold_by_taps(const args::fold& args) {
  const Tensor& input = args.input;
  const Window window = patches_of_columns(args);
  const Tensor padded = zeros(padded_shape(folded_shape(input, window), window), input.dtype(), input.device());
  const Tensor targets = windows_of(padded, window);
  const Tensor sources = columns_as_windows(input, window);
  for (std::int64_t row = 0; row < window[0].kernel; ++row) {
    for (std::int64_t column = 0; column < window[1].kernel; ++column) {
      const auto tap_of = [&](const Tensor& windows) { return select(select(windows, -1, column), -1, row); };
      add_(tap_of(targets), tap_of(sources));
    }
  }
  return inside_padding(padded, window);
}

}  // namespace opdock::rules
