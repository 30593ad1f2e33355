// Sparse tensors: records with no elements of their own, which hold strided parts.
#pragma once

#include <cstdint>
#include <opdock/sparse.hpp>
#include <string_view>

#include "tensor/record.hpp"

namespace opdock::core {

/// See OpdockApi::sparse_assemble.
Tensor assemble_sparse(TensorLayout layout, IntSpan shape, const OpdockSparseParts& parts);

/// Null for a strided tensor.
inline const OpdockSparseParts* parts_of(const OpdockTensor* tensor) noexcept {
  if (tensor == nullptr || tensor->layout == OPDOCK_LAYOUT_STRIDED) return nullptr;
  return static_cast<const OpdockSparseParts*>(static_cast<const TensorRecord*>(tensor)->deleter_context);
}

/// Calls `visit` with each strided tensor that holds memory of `tensor`: itself, or its parts.
template <class Visit>
void for_each_part(const Tensor& tensor, Visit visit) {
  if (!tensor.is_sparse()) [[likely]] {
    visit(tensor);
    return;
  }
  const OpdockSparseParts& parts = *parts_of(tensor.handle());
  for (OpdockTensor* part : {parts.row_starts, parts.indices, parts.values}) {
    if (part != nullptr) visit(Tensor::borrow(part));
  }
}

/// Whether two sparse tensors have one shape and layout, and their indices in the very same memory.
bool share_indices(const Tensor& a, const Tensor& b);

[[noreturn]] void refuse_sparse(const OpdockTensor& tensor, std::string_view action);

/// `action` completes "a sparse tensor cannot".
inline void require_strided(const OpdockTensor& tensor, const char* action) {
  if (tensor.layout != OPDOCK_LAYOUT_STRIDED) refuse_sparse(tensor, action);
}

/// Throws ValueError for a number that is no layout.
inline TensorLayout checked_layout(std::int32_t layout) {
  if (layout < 0 || layout > OPDOCK_LAYOUT_COO) fail<ValueError>("there is no layout numbered ", layout);
  return static_cast<TensorLayout>(layout);
}

}  // namespace opdock::core
