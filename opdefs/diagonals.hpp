// Shape rules and decompositions of the ops on diagonals.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <opdock/args/diagonals.hpp>
#include <opdock/families/band.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/diagonals.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>

#include "composing.hpp"

namespace opdock::rules {

template <class Args>
void holds_matrices(const Args& args, Plan& /*plan*/) {
  if (args.input.ndim() < 2)
    fail<ValueError>("'input' needs at least two dimensions, got the shape ", args.input.shape());
}

template <class Args>
void same_matrices(const Args& args, Plan& plan) {
  holds_matrices(args, plan);
  plan.result(args.input.shape(), args.input.dtype());
}

template <class Args>
Tensor band_by_mask(const Args& args) {
  const Band band = band_of(args);
  const auto from = [&](std::int64_t first, std::int64_t count) {
    return arange(first, first + count, 1, DType::int64, args.input.device());
  };
  const Tensor columns = from(0, band.columns);
  const Tensor kept = logical_and(ge(columns, unsqueeze(from(band.lowest, band.rows), 1)),
                                  le(columns, unsqueeze(from(band.highest, band.rows), 1)));
  return where(kept, args.input, false);
}

inline Tensor tril_by_copy(const args::tril_& args) { return copy_(args.input, tril(args.input, args.diagonal)); }
inline Tensor triu_by_copy(const args::triu_& args) { return copy_(args.input, triu(args.input, args.diagonal)); }

inline Tensor on_diagonals(const args::diag_embed& args, const Tensor& out) {
  const Tensor& input = args.input;
  if (input.ndim() == 0) fail<IndexError>("'input' needs at least one dimension");
  const std::int64_t rows = wrap_dim(args.dim1, input.ndim() + 1, "dim1");
  const std::int64_t columns = wrap_dim(args.dim2, input.ndim() + 1, "dim2");
  if (rows == columns) fail<ValueError>("'dim1' and 'dim2' are both dimension ", rows);
  if (args.offset < -INT32_MAX * 2LL || args.offset > INT32_MAX * 2LL) {
    fail<ValueError>("an 'offset' of ", args.offset, " gives more than 2^63 elements");
  }
  const std::int64_t side = input.shape().back() + std::abs(args.offset);
  Dims shape(input.shape().first(input.ndim() - 1));
  shape.insert(std::min(rows, columns), side);
  shape.insert(std::max(rows, columns), side);
  Tensor result = copy_(out_or_new(out, shape, input), 0);
  copy_(diagonal(result, args.offset, rows, columns), input);
  return result;
}

inline Tensor with_diagonal(const args::diagonal_scatter& args, const Tensor& out) {
  const Tensor& input = args.input;
  if (args.src.device() != input.device()) {
    fail<DeviceError>("'src' is on ", args.src.device(), ", but 'input' is on ", input.device());
  }
  Tensor result = out_or_like(out.defined() && !may_overlap(out, args.src) ? out : Tensor(), input);
  const Tensor target = diagonal(result, args.offset, args.dim1, args.dim2);
  if (args.src.shape() != target.shape()) {
    fail<ValueError>("'src' must have the diagonal's shape ", target.shape(), ", got ", args.src.shape());
  }
  copy_(result, input);
  copy_(target, args.src);
  return result;
}

}  // namespace opdock::rules
