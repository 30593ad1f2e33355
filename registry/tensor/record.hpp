// A tensor as the core holds it: one pooled block with the public fields, the sizes and strides, and any elements.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <opdock/tensor.hpp>

#include "memory/pool.hpp"

namespace opdock::core {

struct DeviceBuffer;

struct TensorRecord : OpdockTensor {
  std::atomic<std::uint32_t> references;
  std::atomic<std::uint32_t> index_holds;  ///< of a tensor that holds memory: how many views of it are sparse indices
  std::size_t block_bytes;
  std::int64_t allocation_bytes;
  TensorRecord* owner;  ///< for a view, the tensor that holds the memory
  void (*deleter)(void*);
  void* deleter_context;  ///< on an accelerator, the DeviceBuffer

  static constexpr std::size_t header_bytes(std::size_t rank) {
    return align_up(sizeof(TensorRecord) + (2 * rank * sizeof(std::int64_t)));
  }

  /// One reference to a strided tensor with room for `element_bytes` behind its header. The caller sets the sizes,
  /// strides, numel, device and flags.
  static TensorRecord* create(int rank, DType dtype, std::size_t element_bytes) {
    const std::size_t header = header_bytes(rank);
    auto* block = static_cast<std::byte*>(allocate(header + element_bytes));
    auto* record = new (block) TensorRecord;
    record->data = block + header;
    record->shape = record->dims();
    record->strides = record->dims() + rank;
    record->byte_offset = 0;
    record->ndim = rank;
    record->dtype = to_c(dtype);
    record->layout = OPDOCK_LAYOUT_STRIDED;
    record->references.store(1, std::memory_order_relaxed);
    record->index_holds.store(0, std::memory_order_relaxed);
    record->block_bytes = header + element_bytes;
    record->allocation_bytes = static_cast<std::int64_t>(element_bytes);
    record->owner = nullptr;
    record->deleter = nullptr;
    return record;
  }

  /// The sizes, then the strides.
  std::int64_t* dims() { return reinterpret_cast<std::int64_t*>(this + 1); }
};

inline const TensorRecord& owner_of(const OpdockTensor& tensor) {
  const auto& record = static_cast<const TensorRecord&>(tensor);
  return record.owner != nullptr ? *record.owner : record;
}

/// Kernels trust the indices of a sparse tensor, so their memory is read-only through every view.
inline bool is_writable(const OpdockTensor& tensor) {
  return (tensor.flags & OPDOCK_TENSOR_READ_ONLY) == 0 &&
         owner_of(tensor).index_holds.load(std::memory_order_acquire) == 0;
}

inline void retain(OpdockTensor* tensor) noexcept {
  static_cast<TensorRecord*>(tensor)->references.fetch_add(1, std::memory_order_relaxed);
}

void release(OpdockTensor* tensor) noexcept;

/// Whether no other tensor, reference or library can reach its memory.
bool is_sole_reference(const OpdockTensor& tensor);

/// Null unless the tensor has memory on an accelerator.
DeviceBuffer* device_buffer_of(const Tensor& tensor);

/// A contiguous CPU tensor with the shape of `model`, which is contiguous too and so needs no checks.
inline OpdockTensor* allocate_like(const OpdockTensor& model, DType dtype) {
  TensorRecord* record = TensorRecord::create(model.ndim, dtype, model.numel * size_of(dtype));
  for (int dim = 0; dim < model.ndim; ++dim) {
    record->dims()[dim] = model.shape[dim];
    record->dims()[model.ndim + dim] = model.strides[dim];
  }
  record->numel = model.numel;
  record->device = kCpu;
  record->flags = OPDOCK_TENSOR_CONTIGUOUS;
  return record;
}

/// Dense, and contiguous unless `order_like`, of the same rank, gives another order to its dimensions.
Tensor allocate_tensor(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like = nullptr);

/// Likewise, but never a placeholder, as that gives during a capture.
Tensor allocate_memory(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like = nullptr);

/// See OpdockApi::tensor_empty_pinned.
Tensor allocate_pinned(IntSpan shape, DType dtype, Device device);

/// See OpdockApi::tensor_view.
Tensor make_view(OpdockTensor& base, IntSpan shape, const std::int64_t* strides, std::int64_t offset, DType dtype);

/// A view with the shape, strides and dtype of `model`, `shift` bytes past the data of `base`. Nothing is checked.
Tensor view_like(OpdockTensor& base, const OpdockTensor& model, std::int64_t shift);

/// See OpdockApi::tensor_wrap.
Tensor wrap_memory(const OpdockTensor& view, void (*deleter)(void*), void* context);

/// Throws TypeError for a number that is no dtype.
inline DType checked_dtype(std::int64_t dtype) {
  if (dtype < 0 || dtype >= kDTypeCount) fail<TypeError>("there is no dtype numbered ", dtype);
  return static_cast<DType>(dtype);
}

inline IntSpan checked_shape(const std::int64_t* shape, std::int32_t rank) {
  check_rank(rank);
  if (shape == nullptr && rank > 0) fail<ValueError>("the shape is null");
  return {shape, static_cast<std::size_t>(rank)};
}

}  // namespace opdock::core
