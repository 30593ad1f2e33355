// Shape rules and decompositions of the general pools.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <opdock/args/pooling_nd.hpp>
#include <opdock/families/pooling.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/plan.hpp>
#include <tuple>

#include "pooling/positions.hpp"
#include "pooling/views.hpp"

namespace opdock::rules {

template <class Args>
void pooled(const Args& args, Plan& plan) {
  const Pooling pooling = Pooling::of(args);
  if constexpr (requires { args.random_samples; }) {
    const Tensor& samples = args.random_samples;
    Dims wanted(args.input.shape().first(args.input.ndim() - pooling.rank));
    wanted.push_back(pooling.rank);
    if (samples.shape() != IntSpan(wanted)) {
      fail<ValueError>("'random_samples' must have the shape ", IntSpan(wanted), ", got ", samples.shape());
    }
    if (category(samples.dtype()) != Category::floating) {
      fail<TypeError>("'random_samples' must be floating, got ", samples.dtype());
    }
    plan.convert(samples, args.input.dtype() == DType::float64 ? DType::float64 : DType::float32);
  }
  const Dims shape = pooling.result_shape(args.input);
  plan.result(shape, args.input.dtype(), args.input);
  if constexpr (Args::kResultCount == 2) plan.result(shape, DType::int64, args.input);
}

inline Dims last_dims(int count) {
  Dims dims;
  for (int back = count; back > 0; --back) dims.push_back(-back);
  return dims;
}

/// What no element exceeds.
inline Scalar least_of(DType dtype) {
  if (category(dtype) == Category::floating) return -std::numeric_limits<double>::infinity();
  return limits_of(dtype).lowest;
}

/// The cells of each regular window, in the last dimensions, with `fill` for padding.
inline Tensor viewed_cells(const Tensor& input, Pooling pooling, const Scalar& fill) {
  for (PoolAxis& axis : pooling.axes) drop_idle_padding(axis);
  return windows_of(padded_for(input, pooling, fill), pooling);
}

/// The cells of each window, in the last dimensions, with `fill` for padding and for taps past a shorter window's end.
template <class Args>
Tensor cells_of(const Args& args, const Pooling& pooling, const Scalar& fill) {
  const auto is_regular = [](const PoolAxis& axis) { return axis.placement == Placement::regular; };
  if (std::ranges::all_of(pooling.axes, is_regular)) return viewed_cells(args.input, pooling, fill);
  return Taps::of(pooling, args.input.device(), random_samples_of(args)).read(args.input, pooling, fill);
}

template <class Args>
Tensor largest_by_parts(const Args& args) {
  const Pooling pooling = Pooling::of(args);
  return amax(cells_of(args, pooling, least_of(args.input.dtype())), last_dims(pooling.rank));
}

/// Unlike `largest_by_parts`, it needs so few ops that a small device has them.
inline Tensor largest_of_views(const args::max_pool& args) {
  const Pooling pooling = Pooling::of(args);
  return amax(viewed_cells(args.input, pooling, least_of(args.input.dtype())), last_dims(pooling.rank));
}

template <class Args>
std::tuple<Tensor, Tensor> largest_and_index_by_parts(const Args& args) {
  const Pooling pooling = Pooling::of(args);
  const Dims dims = last_dims(pooling.rank);
  const Taps taps = Taps::of(pooling, args.input.device(), random_samples_of(args));
  const Tensor cells = taps.read(args.input, pooling, least_of(args.input.dtype()));
  const Tensor largest = amax(cells, dims, true);
  const Tensor first = amin(where((cells == largest) & taps.inside, taps.positions, INT64_MAX), dims);
  const Tensor last_nan = amax(where(isnan(cells), taps.positions, kNoCell), dims);
  return {reshape(largest, first.shape()), where(first < INT64_MAX, first, last_nan)};
}

template <class Args>
Tensor average_by_parts(const Args& args) {
  const Pooling pooling = Pooling::of(args);
  const Device device = args.input.device();
  Tensor divisors = ones({}, DType::int64, device);
  for (int dim = 0; dim < pooling.rank; ++dim) {
    divisors = divisors * spread_at(table_of(pooling[dim], &PoolCells::weight, device), dim, pooling.rank);
  }
  const Tensor totals = sum(cells_of(args, pooling, 0), last_dims(pooling.rank));
  return totals.dtype() == DType::int64 ? div(totals, divisors, "trunc") : totals / divisors;
}

}  // namespace opdock::rules
