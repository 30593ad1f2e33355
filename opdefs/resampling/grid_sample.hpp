// `grid_sample`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/resampling.hpp>
#include <opdock/families/channels_last.hpp>
#include <opdock/families/grid_sampling.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <utility>
#include <vector>

namespace opdock::rules {

inline Dims sampled_shape(const args::grid_sample& args) {
  Dims shape(args.grid.shape().first(args.grid.ndim() - 1));
  shape.insert(1, args.input.shape()[1]);
  return shape;
}

inline void sampled_at_grid(const args::grid_sample& args, Plan& plan) {
  const IntSpan shape = args.input.shape();
  const IntSpan points = args.grid.shape();
  if (shape.rank() < 4 || shape.rank() > 5 || std::ranges::min(shape.subspan(2)) == 0) {
    fail<ValueError>("'input' must have 4 or 5 dimensions, and elements in those after the channels, got ", shape);
  }
  if (points.rank() != shape.rank() || points[0] != shape[0] || points.back() != shape.rank() - 2) {
    fail<ValueError>("'grid' must have the shape [", shape[0], shape.rank() == 4 ? ", h, w, 2]" : ", d, h, w, 3]",
                     ", got ", points);
  }
  if (args.mode == args::grid_sample::Mode::bicubic && shape.rank() != 4) {
    fail<ValueError>("the mode 'bicubic' needs a 4-d 'input', got the shape ", shape);
  }
  if (args.grid.dtype() != args.input.dtype()) {
    fail<TypeError>("'grid' must be ", args.input.dtype(), " as 'input' is, got ", args.grid.dtype());
  }
  // A dimension of one element has no place in the order of the strides, and the result's may have more.
  const bool keeps_layout =
      !args.input.is_contiguous() && std::ranges::min(shape.subspan(2)) > 1 && is_channels_last(args.input);
  plan.result(sampled_shape(args), args.input.dtype(), keeps_layout ? args.input : Tensor());
}

/// For each point, an element of the flattened picture and its weight. The element is negative where there is none.
struct GridTap {
  Tensor element;
  Tensor weight;
};

/// `points` has the shape [batch, 1, points, Rank].
template <int Rank, int Count>
std::vector<GridTap> list_grid_taps(const args::grid_sample& args, const Tensor& points) {
  std::vector<GridTap> taps;
  for (int coordinate = Rank - 1; coordinate >= 0; --coordinate) {
    const std::vector<GridTap> outer = std::exchange(taps, {});
    const std::int64_t size = args.input.size(-1 - coordinate);
    const auto add_tap = [&](int, const Tensor& position, const Tensor& inside, const Tensor& weight) {
      if (outer.empty()) taps.push_back({where(inside, position, -1), weight});
      for (const GridTap& each : outer) {
        taps.push_back({where(inside, (each.element * size) + position, -1), each.weight * weight});
      }
    };
    grid::Axis(args, coordinate).for_each_tap<Count>(select(points, -1, coordinate), add_tap);
  }
  return taps;
}

inline Tensor sample_by_gather(const args::grid_sample& args) {
  const Dims shape = sampled_shape(args);
  const Tensor pictures = reshape(args.input, {shape[0], shape[1], -1});
  const Tensor points = reshape(to(args.grid, DType::float64), {shape[0], 1, -1, shape.rank() - 2});
  Tensor total;
  grid::visit_form(args, [&]<int Rank, int Count>() {
    for (const GridTap& tap : list_grid_taps<Rank, Count>(args, points)) {
      const Tensor outside = tap.element < 0;
      const Tensor index = to(where(outside, 0, tap.element), DType::int64);
      const Tensor values = gather(pictures, 2, broadcast_to(index, {shape[0], shape[1], -1}));
      const Tensor term = where(outside, 0, values) * to(tap.weight, pictures.dtype());
      total = total.defined() ? total + term : term;
    }
  });
  return reshape(total, shape);
}

}  // namespace opdock::rules
