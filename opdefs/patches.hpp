// Shape rules and decompositions of `unfold` and `fold`.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/args/patches.hpp>
#include <opdock/families/patches.hpp>
#include <opdock/ops/binary.hpp>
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

/// Calls `visit(cells, entries)` for each tap, with the cells of `image` that it lies on and their places in `columns`.
template <class Visit>
void for_each_tap(const Tensor& image, const Tensor& columns, const Window& window, Visit visit) {
  const Tensor windows = columns_as_windows(columns, window);
  const int leading = image.ndim() - 2;
  for (std::int64_t number = 0; number < window.total(&WindowAxis::kernel); ++number) {
    const std::array taps{number / window[1].kernel, number % window[1].kernel};
    const std::array inside{window[0].windows_inside(taps[0]), window[1].windows_inside(taps[1])};
    if (inside[0].size() == 0 || inside[1].size() == 0) continue;
    Dims shape(image.shape());
    Dims steps(image.strides());
    std::int64_t first_cell = 0;
    std::int64_t first_entry = 0;
    for (int axis = 0; axis < 2; ++axis) {
      const int dim = leading + axis;
      shape[dim] = inside[axis].size();
      if (shape[dim] > 1) steps[dim] *= window[axis].stride;
      first_cell += window[axis].cell(inside[axis].begin, taps[axis]) * image.stride(dim);
      first_entry += (inside[axis].begin * windows.stride(dim)) + (taps[axis] * windows.stride(dim + 2));
    }
    visit(image.as_strided(shape, steps, first_cell),
          windows.as_strided(shape, windows.strides().first(image.ndim()), first_entry));
  }
}

inline void unfolded(const args::unfold& args, Plan& plan) {
  plan.result(unfolded_shape(args.input, patches_of_image(args)), args.input.dtype());
}

inline Tensor unfold_by_copy(const args::unfold& args, const Tensor& out) {
  const Tensor& input = args.input;
  const Window window = patches_of_image(args);
  Tensor result = out.defined() ? out : Tensor::allocate(unfolded_shape(input, window), input.dtype(), input.device());
  if (has_wide_padding(window)) {
    copy_(result, 0);
    for_each_tap(input, result, window, [](const Tensor& cells, const Tensor& entries) { copy_(entries, cells); });
  } else {
    copy_(columns_as_windows(result, window), windows_of(padded_for(input, window, 0), window));
  }
  return result;
}

inline void folded(const args::fold& args, Plan& plan) {
  plan.result(folded_shape(args.input, patches_of_columns(args)), args.input.dtype());
}

/// No two windows have the same cell under one tap, so each tap is one addition.
inline Tensor fold_by_taps(const args::fold& args) {
  const Tensor& input = args.input;
  const Window window = patches_of_columns(args);
  Tensor image = zeros(folded_shape(input, window), input.dtype(), input.device());
  for_each_tap(image, input, window, [](const Tensor& cells, const Tensor& entries) { add_(cells, entries); });
  return image;
}

}  // namespace opdock::rules
