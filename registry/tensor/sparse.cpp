#include "tensor/sparse.hpp"

#include <algorithm>
#include <limits>
#include <new>

namespace opdock::core {
namespace {

void check_part(const OpdockTensor* part, const char* name, IntSpan shape, const OpdockTensor& values) {
  if (part == nullptr) fail<ValueError>("the ", name, " are missing");
  const IntSpan own(part->shape, part->ndim);
  if (own != shape) fail<ValueError>("the ", name, " must have the shape ", shape, ", got ", own);
  if ((part->flags & OPDOCK_TENSOR_CONTIGUOUS) == 0) fail<ValueError>("the ", name, " must be contiguous");
  if (Device(part->device) != Device(values.device)) {
    fail<DeviceError>("the ", name, " are on ", Device(part->device), ", but the values on ", Device(values.device));
  }
}

void check_parts(TensorLayout layout, IntSpan shape, const OpdockSparseParts& parts) {
  if (parts.values == nullptr) fail<ValueError>("the values are missing");
  const OpdockTensor& values = *parts.values;
  const std::int64_t nnz = values.numel;
  check_part(&values, "values", {nnz}, values);
  if (layout == TensorLayout::csr) {
    if (shape.rank() != 2) fail<ValueError>("a CSR tensor has 2 dimensions, got the shape ", shape);
    if (shape[0] == std::numeric_limits<std::int64_t>::max()) fail<ValueError>("a CSR tensor has too many rows");
    check_part(parts.row_starts, "row starts", {shape[0] + 1}, values);
    check_part(parts.indices, "column indices", {nnz}, values);
    if (parts.row_starts->dtype != parts.indices->dtype) {
      fail<TypeError>("the row starts and the column indices must have one dtype");
    }
  } else {
    if (shape.empty()) fail<ValueError>("a COO tensor has at least 1 dimension");
    if (parts.row_starts != nullptr) fail<ValueError>("a COO tensor has no row starts");
    check_part(parts.indices, "indices", {shape.rank(), nnz}, values);
  }
  const auto index_dtype = static_cast<DType>(parts.indices->dtype);
  if (index_dtype != DType::int32 && index_dtype != DType::int64) {
    fail<TypeError>("the indices must be int32 or int64, got ", index_dtype);
  }
}

void release_index_hold(void* context) {
  auto* const owner = static_cast<TensorRecord*>(context);
  owner->index_holds.fetch_sub(1, std::memory_order_release);
  release(owner);
}

/// A read-only view of `part`. While it lives no call may write that memory, through whichever view.
OpdockTensor* hold_as_indices(OpdockTensor* part) {
  if (part == nullptr) return nullptr;
  if (static_cast<TensorRecord*>(part)->deleter == release_index_hold) {
    retain(part);
    return part;
  }
  const auto dtype = static_cast<DType>(part->dtype);
  auto* const view =
      static_cast<TensorRecord*>(make_view(*part, IntSpan(part->shape, part->ndim), part->strides, 0, dtype).release());
  view->flags |= OPDOCK_TENSOR_READ_ONLY;
  view->owner->index_holds.fetch_add(1, std::memory_order_relaxed);
  view->deleter = release_index_hold;
  view->deleter_context = view->owner;
  return view;
}

void release_parts(void* context) {
  const auto& parts = *static_cast<const OpdockSparseParts*>(context);
  for (OpdockTensor* part : {parts.row_starts, parts.indices, parts.values}) release(part);
}

}  // namespace

Tensor assemble_sparse(TensorLayout layout, IntSpan shape, const OpdockSparseParts& parts) {
  if (layout == TensorLayout::strided) fail<ValueError>("the layout must be CSR or COO");
  const std::int64_t numel = count_elements(shape);
  check_parts(layout, shape, parts);

  TensorRecord* const record =
      TensorRecord::create(shape.rank(), static_cast<DType>(parts.values->dtype), sizeof(OpdockSparseParts));
  auto* const held = new (record->data) OpdockSparseParts{sizeof(OpdockSparseParts), nullptr, nullptr, parts.values};
  retain(parts.values);
  record->deleter = release_parts;
  record->deleter_context = held;
  Tensor tensor = Tensor::adopt(record);

  std::ranges::copy(shape, record->dims());
  std::fill_n(record->dims() + shape.rank(), shape.rank(), 0);
  record->data = nullptr;
  record->allocation_bytes = 0;
  record->numel = numel;
  record->device = parts.values->device;
  record->layout = static_cast<std::int32_t>(layout);
  record->flags = OPDOCK_TENSOR_READ_ONLY;
  for (const OpdockTensor* part : {parts.row_starts, parts.indices, parts.values}) {
    if (part != nullptr) record->flags |= part->flags & OPDOCK_TENSOR_PLACEHOLDER;
  }
  held->row_starts = hold_as_indices(parts.row_starts);
  held->indices = hold_as_indices(parts.indices);
  return tensor;
}

bool share_indices(const Tensor& a, const Tensor& b) {
  if (a.layout() != b.layout() || a.shape() != b.shape() || a.device() != b.device()) return false;
  const OpdockSparseParts& first = *parts_of(a.handle());
  const OpdockSparseParts& second = *parts_of(b.handle());
  return first.indices->data == second.indices->data && first.indices->numel == second.indices->numel &&
         (first.row_starts == nullptr || first.row_starts->data == second.row_starts->data);
}

void refuse_sparse(const OpdockTensor& tensor, std::string_view action) {
  fail<TypeError>("a ", static_cast<TensorLayout>(tensor.layout), " tensor cannot ", action,
                  "; use its indices and values(), or to_dense");
}

}  // namespace opdock::core
