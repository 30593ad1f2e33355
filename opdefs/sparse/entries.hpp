// The entries of sparse tensors as vectors of indices, and the way back. All of it is calls of other ops.
#pragma once

#include <cstdint>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/sparse_indices.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/sparse.hpp>
#include <utility>
#include <vector>

#include "checks.hpp"

namespace opdock::rules {

/// For each dimension, a vector with the index of every entry.
using Coordinates = std::vector<Tensor>;

inline bool is_csr(const Tensor& sparse) { return sparse.layout() == TensorLayout::csr; }

/// The rows of the entries that `crow_indices` point to.
inline Tensor rows_of_entries(const Tensor& crow_indices, std::int64_t nnz, const Tensor& out = {}) {
  const std::int64_t rows = crow_indices.numel() - 1;
  const Tensor ends = to(narrow(crow_indices, 0, 1, rows), index_dtype_for(crow_indices.dtype(), rows));
  return out.defined() ? count_below_out(out, ends, nnz, true) : count_below(ends, nnz, true);
}

inline Tensor coordinate_of(const Tensor& sparse, int dim) {
  if (!is_csr(sparse)) return select(sparse.indices(), 0, dim);
  return dim == 0 ? rows_of_entries(sparse.crow_indices(), sparse.nnz()) : sparse.col_indices();
}

inline Coordinates coordinates_of(const Tensor& sparse) {
  Coordinates coordinates;
  for (int dim = 0; dim < sparse.ndim(); ++dim) coordinates.push_back(coordinate_of(sparse, dim));
  return coordinates;
}

/// It shares the values.
inline Tensor as_coo(const Tensor& sparse) {
  if (!is_csr(sparse)) return sparse;
  const DType dtype = index_dtype_for(sparse.col_indices().dtype(), sparse.size(0));
  const Tensor indices = Tensor::allocate({2, sparse.nnz()}, dtype, sparse.device());
  rows_of_entries(sparse.crow_indices(), sparse.nnz(), select(indices, 0, 0));
  copy_(select(indices, 0, 1), sparse.col_indices());
  return assemble_coo(indices, sparse.values(), sparse.shape());
}

inline void check_is_matrix(const Tensor& input) { check_part_rank(input, "input", 2); }

/// It shares the values and the columns.
inline Tensor as_csr(const Tensor& sparse) {
  if (is_csr(sparse)) return sparse;
  check_is_matrix(sparse);
  if (sparse.size(0) == INT64_MAX) fail<ValueError>("the shape ", sparse.shape(), " has too many rows for CSR");
  const Tensor indices = to(sparse.indices(), index_dtype_for(sparse.indices().dtype(), sparse.nnz()));
  return assemble_csr(count_below(select(indices, 0, 0), sparse.size(0) + 1), select(indices, 0, 1), sparse.values(),
                      sparse.shape());
}

/// For a COO tensor that nobody else holds, whose rows the result must not keep alive.
inline Tensor into_layout(const Tensor& coo, TensorLayout layout) {
  if (layout == TensorLayout::coo) return coo;
  const Tensor csr = as_csr(coo);
  return assemble_csr(csr.crow_indices(), clone(csr.col_indices()), csr.values(), csr.shape());
}

/// The row-major position of each entry in `shape`, in the narrower index dtype if that will do.
inline Tensor positions_of(const Coordinates& coordinates, IntSpan shape) {
  Tensor positions = coordinates[0];
  if (shape.rank() == 1) return positions;
  const DType dtype = index_dtype_for(DType::int32, count_elements(shape));
  const Tensor room = Tensor::allocate(positions.shape(), dtype, positions.device());
  if (size_of(positions.dtype()) < size_of(dtype)) positions = copy_(room, positions);
  for (int dim = 1; dim < shape.rank(); ++dim) positions = add_out(room, coordinates[dim], positions, shape[dim]);
  return positions;
}

/// For each run of `order` between two `edges`, the sum of the `values` that it picks. That is a product with a matrix
/// of ones, which brings the product's threads and error bound.
inline Tensor sums_of_runs(const Tensor& values, const Tensor& order, const Tensor& edges) {
  const DType dtype = values.dtype();
  if (category(dtype) < Category::floating && dtype != DType::int64) {
    return to(sums_of_runs(to(values, DType::int64), order, edges), dtype);
  }
  const std::int64_t runs = edges.numel() - 1;
  const DType real = real_part(dtype);
  const Tensor picks = assemble_csr(edges, order, ones(order.numel(), real, values.device()), {runs, order.numel()});
  if (real == dtype) return matmul(picks, values);
  // A complex 1 would make NaN of an infinite part's partner.
  const auto parts = [&](const Tensor& vector) { return vector.as_strided({vector.numel(), 2}, {2, 1}, 0, real); };
  Tensor sums = Tensor::allocate({runs}, dtype, values.device());
  matmul_out(parts(sums), picks, parts(contiguous(values)));
  return sums;
}

/// Whether two entries may have one position. Finding those takes a count, and so a wait for the device.
enum class Duplicates : std::uint8_t { possible, none };

/// A COO tensor with new parts, of entries that are within `shape` but in any order. Those at one position are summed.
inline Tensor coalesced(Coordinates coordinates, const Tensor& values, IntSpan shape,
                        Duplicates duplicates = Duplicates::possible) {
  const std::int64_t nnz = values.numel();
  const Device device = values.device();
  const DType index_dtype = coordinates[0].dtype() == DType::int64 ? DType::int64 : coordinates.back().dtype();
  if (nnz == 0) return assemble_coo(Tensor::allocate({shape.rank(), 0}, index_dtype, device), clone(values), shape);
  auto [positions, order] = sort(positions_of(std::exchange(coordinates, {}), shape));
  Tensor is_edge;
  std::int64_t runs = nnz;
  if (duplicates == Duplicates::possible) {
    check_has_elements(values);
    is_edge = ones(nnz + 1, DType::boolean, device);
    ne_out(narrow(is_edge, 0, 1, nnz - 1), narrow(positions, 0, 1, nnz - 1), narrow(positions, 0, 0, nnz - 1));
    runs = item(count_nonzero(is_edge)).to<std::int64_t>() - 1;
  }
  if (runs < nnz) positions = masked_select_static(positions, narrow(is_edge, 0, 0, nnz), runs);
  const Tensor indices = unravel_positions(std::exchange(positions, {}), shape, index_dtype);
  if (runs == nnz) return assemble_coo(indices, index_select(values, 0, order), shape);
  return assemble_coo(indices, sums_of_runs(values, order, reshape(nonzero_static(is_edge, runs + 1), -1)), shape);
}

}  // namespace opdock::rules
