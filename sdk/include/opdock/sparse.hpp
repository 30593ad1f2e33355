// Sparse tensors from parts that are known to be canonical, for the code of ops. See OpdockApi::sparse_assemble.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <string>
#include <string_view>

namespace opdock {

constexpr std::string_view name_of(TensorLayout layout) {
  switch (layout) {
    case TensorLayout::csr: return "sparse_csr";
    case TensorLayout::coo: return "sparse_coo";
    default: return "strided";
  }
}

inline void append_text(std::string& text, TensorLayout layout) { text += name_of(layout); }

namespace detail {

inline Tensor assemble(TensorLayout layout, IntSpan shape, OpdockTensor* row_starts, OpdockTensor* indices,
                       const Tensor& values) {
  const OpdockSparseParts parts{sizeof(OpdockSparseParts), row_starts, indices, values.handle()};
  OpdockTensor* made = nullptr;
  check(opdock_api->sparse_assemble(static_cast<std::int32_t>(layout), shape.data(), shape.rank(), &parts, &made));
  return Tensor::adopt(made);
}

}  // namespace detail

inline Tensor assemble_csr(const Tensor& crow_indices, const Tensor& col_indices, const Tensor& values, IntSpan shape) {
  return detail::assemble(TensorLayout::csr, shape, crow_indices.handle(), col_indices.handle(), values);
}

inline Tensor assemble_coo(const Tensor& indices, const Tensor& values, IntSpan shape) {
  return detail::assemble(TensorLayout::coo, shape, nullptr, indices.handle(), values);
}

/// The column indices of a CSR tensor, or the indices of a COO one.
inline const Tensor& indices_of(const Tensor& sparse) {
  return sparse.layout() == TensorLayout::csr ? sparse.col_indices() : sparse.indices();
}

/// A tensor that shares the indices of `sparse`, and has other values, of any dtype.
inline Tensor with_values(const Tensor& sparse, const Tensor& values) {
  return sparse.layout() == TensorLayout::csr
             ? assemble_csr(sparse.crow_indices(), sparse.col_indices(), values, sparse.shape())
             : assemble_coo(sparse.indices(), values, sparse.shape());
}

/// The tensor whose parts are `change(part)`, which must keep their elements.
template <class Change>
Tensor with_each_part(const Tensor& sparse, Change change) {
  if (sparse.layout() == TensorLayout::coo) {
    return assemble_coo(change(sparse.indices()), change(sparse.values()), sparse.shape());
  }
  return assemble_csr(change(sparse.crow_indices()), change(sparse.col_indices()), change(sparse.values()),
                      sparse.shape());
}

}  // namespace opdock
