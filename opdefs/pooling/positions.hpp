// Any pool's windows as tensors of positions, for the decompositions that strided views cannot serve.
#pragma once

#include <cstdint>
#include <opdock/families/pooling.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/views.hpp>

namespace opdock::rules {

/// `values` with its last dimension at `place` among `rank` dimensions of size 1.
inline Tensor spread_at(const Tensor& values, int place, int rank) {
  Dims shape(values.shape().first(values.ndim() - 1));
  for (int dim = 0; dim < rank; ++dim) shape.push_back(dim == place ? values.size(-1) : 1);
  return reshape(values, shape);
}

/// One field of each window's cells.
inline Tensor table_of(const PoolAxis& axis, std::int64_t PoolCells::* field, Device device) {
  const Tensor table = Tensor::allocate({axis.count}, DType::int64);
  auto* const entries = table.data<std::int64_t>();
  for (std::int64_t window = 0; window < axis.count; ++window) entries[window] = axis.cells(window).*field;
  return to(table, device);
}

/// `PoolAxis::fractional_start` of each window, for each of `samples`.
inline Tensor fractional_starts(const PoolAxis& axis, const Tensor& samples) {
  const double step =
      samples.dtype() == DType::float64 ? axis.fractional_step<double>() : axis.fractional_step<float>();
  const Tensor shift = unsqueeze(where(samples > 0, minimum(samples, 1), 0), -1);
  const Tensor windows = arange(0, axis.count, 1, DType::int64, samples.device());
  const Tensor starts = to((windows + shift) * step, DType::int64) - to(shift * step, DType::int64);
  return where(windows < axis.count - 1, minimum(starts, axis.size - axis.kernel), axis.size - axis.kernel);
}

/// Both broadcast to `[leading..., counts..., kernel...]`.
struct Taps {
  Tensor positions;  ///< in a flattened plane
  Tensor inside;     ///< false past a window's last cell

  static Taps of(const Pooling& pooling, Device device, const Tensor& samples = {}) {
    Taps taps{zeros({}, DType::int64, device), ones({}, DType::boolean, device)};
    for (int dim = 0; dim < pooling.rank; ++dim) {
      const PoolAxis& axis = pooling[dim];
      const auto by_window = [&](const Tensor& table) { return spread_at(table, dim, 2 * pooling.rank); };
      const Tensor numbers = spread_at(arange(0, axis.widest(), 1, DType::int64, device), dim, pooling.rank);
      const Tensor firsts = samples.defined() ? fractional_starts(axis, select(samples, -1, dim))
                                              : table_of(axis, &PoolCells::first, device);
      taps.positions = taps.positions * axis.size + (by_window(firsts) + numbers * axis.dilation);
      taps.inside = taps.inside & (numbers < by_window(table_of(axis, &PoolCells::count, device)));
    }
    return taps;
  }

  /// The cell under each tap, or `fill`.
  Tensor read(const Tensor& input, const Pooling& pooling, const Scalar& fill) const {
    const Tensor planes = flatten(input, -pooling.rank);
    Dims shape(input.shape().first(input.ndim() - pooling.rank));
    shape.append(positions.shape().last(2 * static_cast<std::size_t>(pooling.rank)));
    const Tensor within = broadcast_to(minimum(positions, planes.size(-1) - 1), shape);
    return where(inside, reshape(gather(planes, -1, flatten(within, planes.ndim() - 1)), shape), fill);
  }
};

}  // namespace opdock::rules
