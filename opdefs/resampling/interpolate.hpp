// `interpolate`.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <opdock/args/resampling.hpp>
#include <opdock/families/resampling.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/pooling_nd.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/resampling.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <span>

#include "../host_tables.hpp"

namespace opdock::rules {

struct ResizeMode {
  const char* name;
  int rank;  ///< the only one that it takes, or 0
  DTypeSet dtypes;
};

/// In the order of the choices.
inline constexpr std::array<ResizeMode, 7> kResizeModes{{{"nearest", 0, dtypes::all},
                                                         {"nearest-exact", 0, dtypes::all},
                                                         {"linear", 3, dtypes::floating},
                                                         {"bilinear", 4, dtypes::floating | DType::uint8},
                                                         {"trilinear", 5, dtypes::floating},
                                                         {"bicubic", 4, dtypes::floating | DType::uint8},
                                                         {"area", 0, dtypes::floating}}};

inline void check_resize_mode(const args::interpolate& args) {
  const ResizeMode& mode = kResizeModes[static_cast<int>(args.mode)];
  const IntSpan shape = args.input.shape();
  if (mode.rank != 0 && mode.rank != shape.rank()) {
    fail<ValueError>("the mode '", mode.name, "' needs a ", mode.rank, "-d 'input', got the shape ", shape);
  }
  if (!mode.dtypes.contains(args.input.dtype())) {
    fail<TypeError>("the mode '", mode.name, "' takes ", mode.dtypes, "; got ", args.input.dtype());
  }
  if (args.align_corners && mode.rank == 0) fail<ValueError>("the mode '", mode.name, "' takes no 'align_corners'");
  if (args.antialias && mode.rank != 4) {
    fail<ValueError>("'antialias' is for the modes 'bilinear' and 'bicubic', got '", mode.name, "'");
  }
}

inline std::int64_t scaled_size(std::int64_t size, double factor) {
  const double scaled = std::floor(static_cast<double>(size) * factor);
  if (!(scaled >= 1 && scaled < 0x1p63)) {  // NOLINT(readability-simplify-boolean-expr): NaN is refused too
    fail<ValueError>("'scale_factor' is ", factor, ", which turns the size ", size, " into ", scaled);
  }
  return static_cast<std::int64_t>(scaled);
}

inline Dims resized_shape(const args::interpolate& args) {
  Dims shape(args.input.shape());
  if (shape.rank() < 3 || shape.rank() > 5 || std::count(shape.begin() + 2, shape.end(), 0) > 0) {
    fail<ValueError>("'input' must have 3 to 5 dimensions, and elements in those after the channels, got ",
                     args.input.shape());
  }
  if (args.size.is_none() == args.scale_factor.is_none()) fail<ValueError>("give one of 'size' and 'scale_factor'");
  if (args.size && args.recompute_scale_factor.value_or(false)) {
    fail<ValueError>("'recompute_scale_factor' goes with 'scale_factor', and not with 'size'");
  }
  const int given = args.size ? args.size.count : args.scale_factor.count;
  if (given != 1 && given != shape.rank() - 2) {
    fail<ValueError>(args.size ? "'size'" : "'scale_factor'", " must have one number, or one for each of the ",
                     shape.rank() - 2, " dimensions after the channels, got ", given);
  }
  for (int dim = 2; dim < shape.rank(); ++dim) {
    shape[dim] =
        args.size ? spatial_item(*args.size, dim) : scaled_size(shape[dim], spatial_item(*args.scale_factor, dim));
    if (shape[dim] < 1) fail<ValueError>("'size' must be positive, got ", IntSpan(*args.size));
  }
  return shape;
}

inline void resized(const args::interpolate& args, Plan& plan) {
  const Dims shape = resized_shape(args);
  check_resize_mode(args);
  plan.result(shape, args.input.dtype(), args.input);
}

inline Tensor resized_by_one_factor(const args::interpolate_factor& args, const Tensor& out) {
  const char* const mode = kResizeModes[static_cast<int>(args.mode)].name;
  const std::span<const double> factors(&args.scale_factor, 1);
  const auto call = [&](auto op, const auto&... outs) {
    return op(outs..., args.input, std::nullopt, Floats(factors), mode, args.align_corners, args.recompute_scale_factor,
              args.antialias);
  };
  return out.defined() ? call([](const auto&... all) { return interpolate_out(all...); }, out)
                       : call([](const auto&... all) { return interpolate(all...); });
}

/// The sums of the weighted taps along `dim`. Positions with fewer taps than the most get terms of zero.
template <class Weight>
Tensor sum_taps(const Tensor& input, int dim, const ResampledAxis& axis) {
  const std::int64_t most = axis.most_taps();
  Dims table_shape(input.ndim() - dim + 1, 1);
  table_shape[0] = axis.count;
  table_shape[1] = most;
  const Tensor weights = Tensor::allocate(table_shape, dtype_of<Weight>);
  const Tensor used = Tensor::allocate(table_shape, DType::boolean);
  std::fill_n(weights.data<Weight>(), weights.numel(), 0);
  Taps taps{};
  const Tensor sources = select_sources(input, dim, weights.numel(), [&](std::int64_t term) {
    const std::int64_t tap = term % most;
    if (tap == 0) taps = axis.taps(term / most, weights.data<Weight>() + term);
    used.data<bool>()[term] = tap < taps.count;
    return taps.first + std::min(tap, taps.count - 1);
  });
  Dims shape(input.shape());
  shape[dim] = most;
  shape.insert(dim, axis.count);
  const Tensor terms = mul(reshape(sources, shape), to(weights, input.device()));
  return sum(where(to(used, input.device()), terms, 0), dim + 1);
}

inline Tensor resample_dim(const Tensor& input, int dim, const ResampledAxis& axis) {
  if (is_nearest(axis.mode)) {
    return select_sources(input, dim, axis.count, [&](std::int64_t position) { return axis.source(position); });
  }
  if (input.dtype() == DType::float32) return sum_taps<float>(input, dim, axis);
  if (input.dtype() == DType::float64) return sum_taps<double>(input, dim, axis);
  const std::int64_t one = std::int64_t{1} << axis.fraction_bits;
  const Tensor rounded = floor_divide(add(sum_taps<std::int32_t>(input, dim, axis), one / 2), one);
  return to(clamp(rounded, 0, UINT8_MAX), DType::uint8);
}

inline Tensor resize_by_selection(const args::interpolate& args) {
  const Dims shape = resized_shape(args);
  if (args.mode == ResampledAxis::Mode::area) return adaptive_avg_pool(args.input, IntSpan(shape).subspan(2));
  const DimSet dims = resampled_dims(args, shape);
  Tensor result = args.input;
  for (int dim = shape.rank() - 1; dim >= 2; --dim) {
    if (contains(dims, dim)) result = resample_dim(result, dim, resampled_axis(args, dim, shape[dim]));
  }
  return result;
}

}  // namespace opdock::rules
