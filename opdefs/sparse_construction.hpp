// Conversions between layouts, and new sparse tensors from old ones.
#pragma once

#include <cstdint>
#include <opdock/args/sparse_construction.hpp>
#include <opdock/plan.hpp>
#include <utility>

#include "sparse/constructors.hpp"
#include "sparse/entries.hpp"

namespace opdock::rules {

inline Tensor nonzero_entries(const Tensor& dense) {
  if (dense.ndim() == 0) fail<ValueError>("'input' needs at least one dimension");
  check_has_elements(dense);
  const Tensor mask = to(dense, DType::boolean);
  const auto nnz = item(count_nonzero(mask)).to<std::int64_t>();
  const Tensor indices = contiguous(transpose(nonzero_static(mask, nnz), 0, 1));
  return assemble_coo(indices, masked_select_static(dense, mask, nnz), dense.shape());
}

template <class Args>
Tensor in_coo(const Args& args) {
  return args.input.is_sparse() ? as_coo(args.input) : nonzero_entries(args.input);
}

template <class Args>
Tensor in_csr(const Args& args) {
  check_is_matrix(args.input);
  return args.input.is_sparse() ? as_csr(args.input) : into_layout(nonzero_entries(args.input), TensorLayout::csr);
}

inline Tensor dense_already(const args::to_dense& args) { return args.input; }

inline void every_element(const args::to_dense_sparse& args, Plan& plan) {
  plan.result(args.input.shape(), args.input.dtype());
}

inline Tensor dense_by_scatter(const args::to_dense_sparse& args) {
  const Tensor& input = args.input;
  Tensor dense = zeros(input.shape(), input.dtype(), input.device());
  index_copy_(reshape(dense, -1), 0, positions_of(coordinates_of(input), input.shape()), input.values());
  return dense;
}

inline Tensor entries_transposed(const args::transpose_sparse& args) {
  const Tensor& input = args.input;
  const std::int64_t first = wrap_dim(args.dim0, input.ndim(), "dim0");
  const std::int64_t second = wrap_dim(args.dim1, input.ndim(), "dim1");
  if (first == second) return with_values(input, clone(input.values()));
  Coordinates coordinates = coordinates_of(input);
  Dims shape(input.shape());
  std::swap(coordinates[first], coordinates[second]);
  std::swap(shape[first], shape[second]);
  return into_layout(coalesced(std::move(coordinates), input.values(), shape, Duplicates::none), input.layout());
}

template <class Args>
Tensor stored_all_alike(const Args& args, int number) {
  const Tensor& input = args.input;
  const Device device = args.device.value_or(input.device());
  const Tensor values = full(input.nnz(), number, args.dtype.value_or(input.dtype()), device);
  return is_csr(input)
             ? assemble_csr(to(input.crow_indices(), device), to(input.col_indices(), device), values, input.shape())
             : assemble_coo(to(input.indices(), device), values, input.shape());
}

inline Tensor stored_zeros(const args::zeros_like_sparse& args) { return stored_all_alike(args, 0); }
inline Tensor stored_ones(const args::ones_like_sparse& args) { return stored_all_alike(args, 1); }

}  // namespace opdock::rules
