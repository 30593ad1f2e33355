// The `max_norm` of `embedding`, for the kernels of any device.
#pragma once

#include <opdock/args/lookups.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/statistics.hpp>

namespace opdock {

/// Scales down, in place, those of the looked-up `rows` that are longer than `max_norm`.
inline void limit_norms(const args::embedding& args, const Tensor& rows) {
  if (!args.max_norm) return;
  const Tensor norms = norm(rows, args.norm_type, -1, true, widened(rows.dtype()));
  mul_(rows, where(gt(norms, *args.max_norm), div(*args.max_norm, add(norms, 1e-7)), 1));
}

}  // namespace opdock
