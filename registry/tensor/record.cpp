#include "tensor/record.hpp"

#include <algorithm>
#include <memory>

#include "device/types.hpp"
#include "hooks/capture.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

/// Far above any machine, and low enough that sums of sizes cannot overflow.
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 60;

[[gnu::always_inline]] inline void set_geometry(TensorRecord& record, IntSpan shape, const std::int64_t* strides,
                                                std::int64_t numel) {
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

std::int64_t checked_bytes(IntSpan shape, std::int64_t numel, DType dtype) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(numel, size_of(dtype), &bytes) || bytes > kMaxBytes) {
    fail<MemoryError>("a ", dtype, " tensor of shape ", shape, " needs more than 2^60 bytes");
  }
  return bytes;
}

bool is_inside(const TensorRecord& record, ByteRange range) {
  return range.begin >= -record.byte_offset && range.end <= record.allocation_bytes - record.byte_offset;
}

/// The number of elements, unless the view is impossible.
[[gnu::noinline]] std::int64_t checked_view_size(const TensorRecord& base, IntSpan shape, const std::int64_t* strides,
                                                 std::int64_t offset, DType dtype) {
  const std::int64_t numel = count_elements(shape);
  if (numel > 0 && !is_inside(base, byte_range(shape, strides, dtype, offset))) {
    fail<IndexError>("a view of shape ", shape, " and strides ", IntSpan(strides, shape.size()), " at offset ", offset,
                     " reaches outside its tensor's memory");
  }
  return numel;
}

void share_memory(TensorRecord& view, TensorRecord& base, std::int64_t shift, bool contiguous) {
  view.data = base.data != nullptr ? static_cast<std::byte*>(base.data) + shift : nullptr;
  view.byte_offset = base.byte_offset + shift;
  view.device = base.device;
  view.flags = (base.flags & ~OPDOCK_TENSOR_CONTIGUOUS) | (contiguous ? OPDOCK_TENSOR_CONTIGUOUS : 0);
  view.allocation_bytes = base.allocation_bytes;
  view.owner = base.owner != nullptr ? base.owner : &base;
  retain(view.owner);
}

[[gnu::noinline]] void give_memory_on(Device device, TensorRecord& record) {
  check_device(device);
  record.data = nullptr;
  if (device.is_cpu() || device.is_meta() || record.allocation_bytes == 0) return;
  DeviceBuffer* buffer = accelerator_of(device).memory.allocate(record.allocation_bytes);
  record.data = buffer->memory;
  record.deleter = DeviceMemory::release;
  record.deleter_context = buffer;
}

[[gnu::noinline]] void destroy_with_deleter(TensorRecord* record) noexcept {
  record->deleter(record->deleter_context);
  deallocate(record, record->block_bytes);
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
  if (record->deleter != nullptr) {
    destroy_with_deleter(record);
    return;
  }
  TensorRecord* const owner = record->owner;
  deallocate(record, record->block_bytes);
  if (owner != nullptr) release(owner);
}

Tensor allocate_tensor(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like) {
  if (capturing != nullptr) [[unlikely]]
    return allocate_in_capture(shape, dtype, device, order_like);
  return allocate_memory(shape, dtype, device, order_like);
}

Tensor allocate_memory(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like) {
  const std::int64_t numel = count_elements(shape);
  const std::int64_t bytes = checked_bytes(shape, numel, dtype);
  TensorRecord* record = TensorRecord::create(shape.rank(), dtype, device == kCpu ? bytes : 0);
  Tensor tensor = Tensor::adopt(record);
  if (order_like == nullptr || (order_like->flags & OPDOCK_TENSOR_CONTIGUOUS) != 0) {
    set_geometry(*record, shape, nullptr, numel);
  } else {
    set_geometry(*record, shape, dense_strides_like(shape, *order_like).data(), numel);
  }
  record->device = device;
  record->allocation_bytes = bytes;
  if (device != kCpu) give_memory_on(device, *record);
  return tensor;
}

Tensor allocate_pinned(IntSpan shape, DType dtype, Device device) {
  check_device(device);
  const std::int64_t bytes = checked_bytes(shape, count_elements(shape), dtype);
  if (!is_accelerator(device) || accelerator_of(device).def.allocate_pinned == nullptr || bytes == 0 ||
      capturing != nullptr) {
    return allocate_tensor(shape, dtype, kCpu);
  }
  struct Pinned {
    Accelerator& owner;
    std::size_t bytes;
    void* memory;

    ~Pinned() {
      if (memory != nullptr) owner.def.free_pinned(&owner.streams.default_stream(), memory, bytes);
    }
  };
  auto pinned = std::make_unique<Pinned>(accelerator_of(device), bytes, nullptr);
  OpdockTensor view{};
  check(pinned->owner.def.allocate_pinned(&pinned->owner.streams.default_stream(), bytes, &view.data));
  pinned->memory = view.data;
  view.shape = shape.data();
  view.ndim = shape.rank();
  view.dtype = to_c(dtype);
  Tensor tensor = wrap_memory(view, [](void* context) { delete static_cast<Pinned*>(context); }, pinned.get());
  std::ignore = pinned.release();
  return tensor;
}

bool is_sole_reference(const OpdockTensor& tensor) {
  const TensorRecord& owner = owner_of(tensor);
  const bool ours =
      owner.deleter == DeviceMemory::release
          ? static_cast<const DeviceBuffer*>(owner.deleter_context)->bytes != 0
          : owner.data == reinterpret_cast<const std::byte*>(&owner) + TensorRecord::header_bytes(owner.ndim);
  return (ours || (owner.flags & OPDOCK_TENSOR_PLACEHOLDER) != 0) &&
         static_cast<const TensorRecord&>(tensor).references.load(std::memory_order_acquire) == 1 &&
         owner.references.load(std::memory_order_acquire) == 1;
}

DeviceBuffer* device_buffer_of(const Tensor& tensor) {
  const TensorRecord& owner = owner_of(*tensor.handle());
  return owner.deleter == DeviceMemory::release ? static_cast<DeviceBuffer*>(owner.deleter_context) : nullptr;
}

[[gnu::flatten]] Tensor make_view(OpdockTensor& base, IntSpan shape, const std::int64_t* strides, std::int64_t offset,
                                  DType dtype) {
  auto& source = static_cast<TensorRecord&>(base);
  if (to_c(dtype) != base.dtype) check_aligned(base.data, dtype);
  TensorRecord* view = TensorRecord::create(shape.rank(), dtype, 0);
  Tensor tensor = Tensor::adopt(view);

  // One pass does all. Below kSmall nothing in it can overflow unseen, and larger numbers get the careful check.
  constexpr std::uint64_t kSmall = std::uint64_t{1} << 26;
  std::uint64_t magnitudes = offset + kSmall;
  std::uint64_t numel = 1;
  std::uint64_t first = offset;
  std::uint64_t last = offset;
  bool contiguous = true;
  for (int dim = shape.rank() - 1; dim >= 0; --dim) {
    const std::uint64_t size = view->dims()[dim] = shape[dim];
    const std::uint64_t stride = view->dims()[shape.rank() + dim] = strides[dim];
    contiguous &= size == 1 || stride == numel;
    magnitudes |= (size - 1) | (stride + kSmall) | (numel >> 10);
    numel *= size;
    first += strides[dim] < 0 ? (size - 1) * stride : 0;
    last += strides[dim] < 0 ? 0 : (size - 1) * stride;
  }
  const std::uint64_t bytes_each = size_of(dtype);
  const bool inside = magnitudes < 2 * kSmall && (numel >> 62) == 0 &&
                      is_inside(source, {.begin = static_cast<std::int64_t>(first * bytes_each),
                                         .end = static_cast<std::int64_t>((last + 1) * bytes_each)});
  view->numel = inside ? static_cast<std::int64_t>(numel) : checked_view_size(source, shape, strides, offset, dtype);

  const std::int64_t shift = view->numel > 0 ? offset * size_of(dtype) : 0;
  share_memory(*view, source, shift, contiguous || view->numel == 0);
  return tensor;
}

Tensor view_like(OpdockTensor& base, const OpdockTensor& model, std::int64_t shift) {
  TensorRecord* view = TensorRecord::create(model.ndim, static_cast<DType>(model.dtype), 0);
  for (int dim = 0; dim < model.ndim; ++dim) {
    view->dims()[dim] = model.shape[dim];
    view->dims()[model.ndim + dim] = model.strides[dim];
  }
  view->numel = model.numel;
  share_memory(*view, static_cast<TensorRecord&>(base), shift, (model.flags & OPDOCK_TENSOR_CONTIGUOUS) != 0);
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
  Tensor tensor = Tensor::adopt(record);
  if (is_accelerator(view.device)) {
    context = accelerator_of(view.device).memory.adopt(deleter, context);
    deleter = DeviceMemory::release;
  }
  record->deleter = deleter;
  record->deleter_context = context;
  return tensor;
}

}  // namespace opdock::core
