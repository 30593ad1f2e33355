// `sparse_csr_tensor` and `sparse_coo_tensor`. One pass on the device tells whether the indices are right and in order.
// Only wrong ones are read again, on the CPU, to name the first fault.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/sparse_construction.hpp>
#include <opdock/families/index_survey.hpp>
#include <opdock/promotion.hpp>
#include <span>
#include <string>
#include <string_view>

#include "entries.hpp"

namespace opdock::rules {

inline Tensor as_host_integers(const Tensor& tensor) { return contiguous(to(tensor, kCpu, DType::int64)); }

inline void find_pointer_fault(const Tensor& crow_indices, std::int64_t nnz) {
  const Tensor copy = as_host_integers(crow_indices);
  const std::span<const std::int64_t> starts(copy.data<std::int64_t>(), copy.numel());
  if (starts[0] != 0) fail<ValueError>("'crow_indices' must start at 0, got ", starts[0], " at position 0");
  if (const auto fall = std::ranges::is_sorted_until(starts); fall != starts.end()) {
    fail<ValueError>("'crow_indices' must not fall, got ", *fall, " after ", fall[-1], " at position ",
                     fall - starts.begin());
  }
  if (starts.back() != nnz) {
    fail<ValueError>("'crow_indices' must end at the number of entries, ", nnz, "; got ", starts.back(),
                     " at position ", starts.size() - 1);
  }
}

/// `sizes` has one for each row of `indices`, or is empty if they are not given.
[[noreturn]] inline void refuse_indices(const Tensor& indices, std::string_view name, IntSpan sizes) {
  const Tensor copy = as_host_integers(indices);
  const std::int64_t nnz = copy.size(-1);
  for (std::int64_t entry = 0; entry < nnz; ++entry) {
    for (std::int64_t dim = 0; dim < copy.numel() / nnz; ++dim) {
      const std::int64_t index = copy.data<std::int64_t>()[(dim * nnz) + entry];
      const std::int64_t size = sizes.empty() ? INT64_MAX : sizes[dim];
      if (index >= 0 && index < size) continue;
      fail<IndexError>("'", name, "' must be in [0, ", sizes.empty() ? "2^63 - 1" : to_text(size), "), got ", index,
                       " at position ", copy.ndim() == 1 ? to_text(entry) : to_text(IntSpan{dim, entry}));
    }
  }
  fail<ValueError>("'", name, "' changed while it was read");
}

/// Tells whether the entries are canonical. Empty `sizes` become the least that hold the indices.
inline bool validate(const Tensor& indices, std::string_view name, const Tensor& crow_indices, Dims& sizes) {
  check_has_elements(indices);
  const Tensor survey = to(survey_indices(indices, crow_indices), kCpu);
  const std::int64_t* const found = survey.data<std::int64_t>();
  const std::int64_t nnz = indices.size(-1);
  if (found[0] == to_number(IndexVerdict::malformed)) {
    if (crow_indices.defined()) find_pointer_fault(crow_indices, nnz);
    refuse_indices(indices, name, sizes);
  }
  Dims least;
  for (std::int64_t dim = 0; dim < survey.numel() - 1; ++dim) {
    const std::int64_t greatest = nnz == 0 ? -1 : found[1 + dim];
    if (greatest >= (sizes.empty() ? INT64_MAX : sizes[dim])) refuse_indices(indices, name, sizes);
    least.push_back(greatest + 1);
  }
  if (sizes.empty()) sizes = least;
  return found[0] == to_number(IndexVerdict::canonical);
}

template <class Args>
void check_values_and_size(const Args& args, const Tensor& indices, std::string_view name, std::int64_t rank) {
  check_part_rank(args.values, "values", 1);
  if (indices.size(-1) != args.values.numel()) {
    fail<ValueError>("'", name, "' has ", indices.size(-1), " entries, but 'values' has ", args.values.numel(),
                     ", so position ", std::min(indices.size(-1), args.values.numel()), " is in only one");
  }
  if (!args.size) return;
  const IntSpan size = *args.size;
  if (size.rank() != rank) fail<ValueError>("'size' must have ", rank, " dimensions, got ", size);
  count_elements(size);
}

/// `part` itself if it is already as the result needs it.
template <class Args>
Tensor as_part(const Args& args, const Tensor& part, std::string_view name, DType dtype) {
  if (args.device) return contiguous(to(part, *args.device, dtype));
  if (part.device() != args.values.device()) {
    fail<DeviceError>("'", name, "' is on ", part.device(), ", but 'values' is on ", args.values.device());
  }
  return part.dtype() == dtype && part.is_contiguous() ? part : contiguous(to(part, dtype));
}

inline Tensor checked_csr(const args::sparse_csr_tensor& args) {
  check_row_pointers(args.crow_indices);
  check_indices(args.col_indices, "col_indices", 1);
  check_values_and_size(args, args.col_indices, "col_indices", 2);
  const std::int64_t rows = args.crow_indices.numel() - 1;
  if (args.size && (*args.size)[0] != rows) {
    fail<ValueError>("'crow_indices' must have one element more than the ", (*args.size)[0], " rows, got ", rows + 1);
  }
  const DType index_dtype = promote_types(args.crow_indices.dtype(), args.col_indices.dtype());
  const Tensor starts = as_part(args, args.crow_indices, "crow_indices", index_dtype);
  const Tensor columns = as_part(args, args.col_indices, "col_indices", index_dtype);
  const Tensor values = as_part(args, args.values, "values", args.dtype.value_or(args.values.dtype()));
  Dims shape = args.size ? Dims{(*args.size)[1]} : Dims();
  const bool is_canonical = validate(columns, "col_indices", starts, shape);
  shape.insert(0, rows);
  if (is_canonical) return assemble_csr(starts, columns, values, shape);
  return into_layout(coalesced({rows_of_entries(starts, values.numel()), columns}, values, shape), TensorLayout::csr);
}

inline Tensor checked_coo(const args::sparse_coo_tensor& args) {
  check_indices(args.indices, "indices", 2);
  check_coo_rank(args.indices);
  check_values_and_size(args, args.indices, "indices", args.indices.size(0));
  const Tensor indices = as_part(args, args.indices, "indices", args.indices.dtype());
  const Tensor values = as_part(args, args.values, "values", args.dtype.value_or(args.values.dtype()));
  Dims shape(args.size ? IntSpan(*args.size) : IntSpan());
  if (validate(indices, "indices", {}, shape)) return assemble_coo(indices, values, shape);
  return coalesced(unbind(indices), values, shape);
}

}  // namespace opdock::rules
