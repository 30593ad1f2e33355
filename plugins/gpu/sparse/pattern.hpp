// What the sparse kernels share: their types, and the reading of indices.
#pragma once

#include <cstdint>
#include <opdock/gpu/stored.hpp>
#include <opdock/sparse.hpp>
#include <type_traits>

namespace opdock::gpu {

/// The dtypes for which sparse sums and products have kernels of their own.
inline constexpr DTypeSet kSparseSummed =
    DType::int32 | DType::int64 | DType::float32 | DType::float64 | dtypes::complex;

/// Integers wrap to the same bits as unsigned ones.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, Bits<sizeof(T)>, T>;

/// The indices of either layout and width.
class Pattern {
 public:
  explicit Pattern(const Tensor& sparse)
      : starts_(sparse.layout() == TensorLayout::csr ? sparse.crow_indices().raw_data() : nullptr),
        indices_(indices_of(sparse).raw_data()),
        rows_(sparse.size(0)),
        nnz_(sparse.nnz()),
        is_wide_(indices_of(sparse).dtype() == DType::int64) {}

  OPDOCK_GPU bool is_csr() const { return starts_ != nullptr; }
  OPDOCK_GPU std::int64_t nnz() const { return nnz_; }
  OPDOCK_GPU std::int64_t start(std::int64_t row) const { return read(starts_, row); }
  /// For CSR, the column.
  OPDOCK_GPU std::int64_t index(std::int64_t entry, int dim = 0) const { return read(indices_, (dim * nnz_) + entry); }

  OPDOCK_GPU std::int64_t row_of(std::int64_t entry) const {
    std::int64_t row = 0;
    for (std::int64_t open = rows_ - 1; open > 0; open >>= 1) {
      row += start(row + (open >> 1) + 1) > entry ? 0 : open - (open >> 1);
    }
    return row;
  }

 private:
  OPDOCK_GPU std::int64_t read(const void* part, std::int64_t at) const {
    return is_wide_ ? static_cast<const std::int64_t*>(part)[at] : static_cast<const std::int32_t*>(part)[at];
  }

  const void* starts_;
  const void* indices_;
  std::int64_t rows_;
  std::int64_t nnz_;
  bool is_wide_;
};

}  // namespace opdock::gpu
