#include "tensor/record.hpp"

#include <algorithm>

#include "tensor/devices.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

/// Far above any machine, and low enough that sums of sizes cannot overflow.
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 60;

void set_geometry(TensorRecord& record, IntSpan shape, const std::int64_t* strides, std::int64_t numel) {
  bool contiguous = true;
  std::int64_t expected = 1;
  for (int dim = shape.rank() - 1; dim >= 0; --dim) {
    record.dims()[dim] = shape[dim];
    record.dims()[shape.rank() + dim] = strides != nullptr ? strides[dim] : expected;
    contiguous &= shape[dim] == 1 || strides == nullptr || strides[dim] == expected;
    expected *= std::max<std::int64_t>(shape[dim], 1);
  }
  record.numel = numel;
  record.flags = contiguous || numel == 0 ? OPDOCK_TENSOR_CONTIGUOUS : 0;
}

/// Out of line, so that the common release needs no stack frame.
[[gnu::noinline]] void destroy_with_dependents(TensorRecord* record) noexcept {
  TensorRecord* const owner = record->owner;
  if (record->deleter != nullptr) record->deleter(record->deleter_context);
  deallocate(record, record->block_bytes);
  release(owner);
}

}  // namespace

void release(OpdockTensor* tensor) noexcept {
  auto* record = static_cast<TensorRecord*>(tensor);
  if (record == nullptr) return;
  // The holder of the only reference races with nobody, and can skip the locked instruction.
  if (record->references.load(std::memory_order_acquire) != 1 &&
      record->references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (record->owner == nullptr && record->deleter == nullptr) {
    deallocate(record, record->block_bytes);
  } else {
    destroy_with_dependents(record);
  }
}

Tensor allocate_tensor(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like) {
  const std::int64_t numel = count_elements(shape);
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(numel, size_of(dtype), &bytes) || bytes > kMaxBytes) {
    fail<MemoryError>("a ", dtype, " tensor of shape ", shape, " needs more than 2^60 bytes");
  }
  if (device != kCpu) check_device(device);

  TensorRecord* record = TensorRecord::create(shape.rank(), dtype, device.is_meta() ? 0 : bytes);
  if (order_like == nullptr || (order_like->flags & OPDOCK_TENSOR_CONTIGUOUS) != 0) {
    set_geometry(*record, shape, nullptr, numel);
  } else {
    set_geometry(*record, shape, dense_strides_like(shape, *order_like).data(), numel);
  }
  record->device = device;
  record->allocation_bytes = bytes;
  if (device.is_meta()) record->data = nullptr;
  return Tensor::adopt(record);
}

Tensor make_view(OpdockTensor& base, IntSpan shape, const std::int64_t* strides, std::int64_t offset, DType dtype) {
  auto& source = static_cast<TensorRecord&>(base);
  const std::int64_t numel = count_elements(shape);
  std::int64_t shift = 0;
  if (numel > 0) {
    const ByteRange range = byte_range(shape, strides, dtype, offset);
    if (range.begin < -source.byte_offset || range.end > source.allocation_bytes - source.byte_offset) {
      fail<IndexError>("a view of shape ", shape, " and strides ", IntSpan(strides, shape.size()), " at offset ",
                       offset, " reaches outside its tensor's memory");
    }
    shift = offset * size_of(dtype);
  }
  if (to_c(dtype) != base.dtype) check_aligned(base.data, dtype);

  TensorRecord* view = TensorRecord::create(shape.rank(), dtype, 0);
  set_geometry(*view, shape, strides, numel);
  view->data = base.data != nullptr ? static_cast<std::byte*>(base.data) + shift : nullptr;
  view->byte_offset = base.byte_offset + shift;
  view->device = base.device;
  view->flags |= base.flags & OPDOCK_TENSOR_READ_ONLY;
  view->allocation_bytes = source.allocation_bytes;
  view->owner = source.owner != nullptr ? source.owner : &source;
  retain(view->owner);
  return Tensor::adopt(view);
}

Tensor wrap_memory(const OpdockTensor& view, void (*deleter)(void*), void* context) {
  const IntSpan shape = checked_shape(view.shape, view.ndim);
  const DType dtype = checked_dtype(view.dtype);
  const std::int64_t numel = count_elements(shape);
  check_device(view.device);
  check_aligned(view.data, dtype);
  if (view.data == nullptr && numel > 0 && !Device(view.device).is_meta()) fail<ValueError>("the data pointer is null");
  const Dims strides = view.strides != nullptr ? Dims(IntSpan(view.strides, shape.size())) : contiguous_strides(shape);
  const ByteRange range = numel > 0 ? byte_range(shape, strides.data(), dtype) : ByteRange{};

  TensorRecord* record = TensorRecord::create(shape.rank(), dtype, 0);
  set_geometry(*record, shape, strides.data(), numel);
  record->data = view.data;
  record->byte_offset = -range.begin;
  record->device = view.device;
  record->flags |= view.flags & OPDOCK_TENSOR_READ_ONLY;
  record->allocation_bytes = range.end - range.begin;
  record->deleter = deleter;
  record->deleter_context = context;
  return Tensor::adopt(record);
}

}  // namespace opdock::core
