// Checks of the dtypes and shapes of sparse tensors and their parts.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <string_view>

namespace opdock::rules {

/// The index dtype `usual`, unless that cannot hold `greatest`.
inline DType index_dtype_for(DType usual, std::int64_t greatest) { return greatest > INT32_MAX ? DType::int64 : usual; }

inline void check_index_dtype(DType dtype, std::string_view name) {
  if (dtype != DType::int32 && dtype != DType::int64)
    fail<TypeError>("'", name, "' must be int32 or int64, got ", dtype);
}

/// `rank` is 1 or 2.
inline void check_part_rank(const Tensor& part, std::string_view name, int rank) {
  if (part.ndim() == rank) return;
  fail<ValueError>("'", name, "' must be a ", rank == 1 ? "vector" : "matrix", ", got the shape ", part.shape());
}

inline void check_indices(const Tensor& indices, std::string_view name, int rank) {
  check_index_dtype(indices.dtype(), name);
  check_part_rank(indices, name, rank);
}

inline void check_coo_rank(const Tensor& indices) {
  if (indices.size(0) >= 1 && indices.size(0) <= OPDOCK_MAX_RANK) return;
  fail<ValueError>("'indices' must have a row for each of 1 to ", OPDOCK_MAX_RANK, " dimensions, got the shape ",
                   indices.shape());
}

inline void check_row_pointers(const Tensor& crow_indices) {
  check_indices(crow_indices, "crow_indices", 1);
  if (crow_indices.numel() == 0) fail<ValueError>("'crow_indices' is empty, but must start at 0");
}

inline void check_has_elements(const Tensor& tensor) {
  if (tensor.device().is_meta()) fail<ValueError>("the result's entries depend on elements, which meta does not have");
}

}  // namespace opdock::rules
