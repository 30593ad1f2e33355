// What the rules of the indexing ops share.
#pragma once

#include <cstdint>
#include <opdock/families/indexing.hpp>
#include <opdock/value.hpp>
#include <optional>
#include <string_view>

namespace opdock::rules {

inline bool is_index_dtype(DType dtype) { return dtype == DType::int64 || dtype == DType::int32; }

/// Kernels check the values, but none is called for an empty target.
inline void check_index(const Tensor& index, std::string_view name, std::int64_t size) {
  if (!is_index_dtype(index.dtype())) fail<TypeError>("'", name, "' must be int32 or int64, got ", index.dtype());
  if (size == 0 && index.numel() > 0) fail<IndexError>("'", name, "' points into a dimension of size 0");
}

inline void check_mask(const Tensor& mask) {
  if (mask.dtype() != DType::boolean) fail<TypeError>("'mask' must be bool, got ", mask.dtype());
}

inline void check_source(const Tensor& source, std::string_view name, const Tensor& input, Combine combine) {
  if (source.dtype() != input.dtype()) {
    fail<TypeError>("'", name, "' must be ", input.dtype(), " as 'input' is, got ", source.dtype());
  }
  if (combine != Combine::assign && dtypes::storage_only.contains(input.dtype())) {
    fail<TypeError>(input.dtype(), " can be stored, but not added or multiplied");
  }
}

/// The `reduce` with which `scatter_` writes as this op does.
template <class Args>
Optional<const char*> reduce_of(const Args& args) {
  if (combine_of(args) == Combine::assign) return std::nullopt;
  return combine_of(args) == Combine::add ? "add" : "multiply";
}

}  // namespace opdock::rules
