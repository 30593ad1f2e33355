// The tile copy, through which other kernels gather, convert and scatter.
#pragma once

#include <opdock/plugin.h>

#include <cstddef>
#include <cstdint>
#include <opdock/tensor.hpp>

namespace opdock::cpu::inline OPDOCK_ISA {

/// An OpdockTileCopyFn for any two dtypes.
void copy_tile(const OpdockTile* from, const OpdockTile* to, std::int64_t rows, std::int64_t columns,
               std::uint32_t hints);

/// Adjacent elements, as a tile of one row.
template <class T>
OpdockTile run_at(const T* data) {
  return {.data = const_cast<T*>(data), .row_stride = 0, .column_stride = 1, .dtype = to_c(dtype_of<T>)};
}

/// The elements of a contiguous tensor from number `first` on.
inline OpdockTile run_at(const Tensor& tensor, std::int64_t first) {
  return {.data = static_cast<std::byte*>(tensor.raw_data()) + first * size_of(tensor.dtype()),
          .row_stride = 0,
          .column_stride = 1,
          .dtype = to_c(tensor.dtype())};
}

inline void copy_run(const OpdockTile& from, const OpdockTile& to, std::int64_t count, std::uint32_t hints = 0) {
  copy_tile(&from, &to, 1, count, hints);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
