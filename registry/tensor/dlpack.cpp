#include "tensor/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstring>

#include "device/types.hpp"
#include "hooks/capture.hpp"
#include "memory/pool.hpp"
#include "table/registry.hpp"
#include "tensor/layout.hpp"
#include "tensor/record.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {
namespace {

DLDataType to_dlpack_type(DType dtype) {
  DLDataTypeCode code = kDLInt;
  if (dtype == DType::boolean) code = kDLBool;
  if (dtype == DType::uint8 || dtypes::storage_only.contains(dtype)) code = kDLUInt;
  if (category(dtype) == Category::floating) code = dtype == DType::bfloat16 ? kDLBfloat : kDLFloat;
  if (category(dtype) == Category::complex) code = kDLComplex;
  return {.code = static_cast<std::uint8_t>(code), .bits = static_cast<std::uint8_t>(8 * size_of(dtype)), .lanes = 1};
}

DType from_dlpack_type(DLDataType type) {
  for (int index = 0; index < kDTypeCount; ++index) {
    const DLDataType known = to_dlpack_type(static_cast<DType>(index));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) return static_cast<DType>(index);
  }
  fail<TypeError>("no dtype matches DLPack type code ", type.code, " with ", type.bits, " bits and ", type.lanes,
                  " lanes");
}

Device from_dlpack_device(DLDevice given) {
  const DLDeviceType type = given.device_type;
  if (type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost) return kCpu;
  for (const Device device : Registry::Access()->devices()) {
    if (type != 0 && accelerator_of(device).def.dlpack_type == type && device.index == given.device_id) return device;
  }
  fail<DeviceError>("no device serves DLPack device type ", static_cast<int>(type), ", index ", given.device_id);
}

void delete_managed(void* context) {
  auto* managed = static_cast<DLManagedTensorVersioned*>(context);
  if (managed->deleter != nullptr) managed->deleter(managed);
}

void delete_exported(DLManagedTensorVersioned* managed) {
  release(static_cast<OpdockTensor*>(managed->manager_ctx));
  deallocate(managed, sizeof(DLManagedTensorVersioned));
}

/// The copy is read-only: a write to it would never reach the producer.
Tensor copy_to_aligned(OpdockTensor view) {
  const IntSpan shape = checked_shape(view.shape, view.ndim);
  const Dims strides = view.strides != nullptr ? Dims(IntSpan(view.strides, shape.size())) : contiguous_strides(shape);
  const ByteRange range =
      count_elements(shape) > 0 ? byte_range(shape, strides.data(), static_cast<DType>(view.dtype)) : ByteRange{};
  Tensor bytes = allocate_tensor({range.end - range.begin}, DType::uint8, kCpu);
  std::memcpy(bytes.raw_data(), static_cast<const std::byte*>(view.data) + range.begin, bytes.numel());

  view.data = bytes.data<std::uint8_t>() - range.begin;
  view.flags = OPDOCK_TENSOR_READ_ONLY;
  Tensor copy = wrap_memory(view, [](void* owner) { release(static_cast<OpdockTensor*>(owner)); }, bytes.handle());
  bytes.release();
  return copy;
}

}  // namespace

std::int32_t dlpack_device_type(OpdockDevice device) noexcept {
  std::int32_t type = 0;
  guard([&] {
    if (!Device(device).is_meta()) type = Device(device).is_cpu() ? kDLCPU : accelerator_of(device).def.dlpack_type;
  });
  return type;
}

Tensor import_dlpack(DLManagedTensorVersioned& managed, std::optional<void*> stream) {
  if (managed.version.major != DLPACK_MAJOR_VERSION) {
    fail<ValueError>("the tensor is of DLPack ", managed.version.major, ", and this library reads ",
                     DLPACK_MAJOR_VERSION);
  }
  const DLTensor& source = managed.dl_tensor;
  if (managed.deleter == delete_exported && source.device.device_type != kDLCPU) {
    // A second record of the same memory would not be ordered against the first across streams.
    auto* const original = static_cast<OpdockTensor*>(managed.manager_ctx);
    deallocate(&managed, sizeof managed);
    return Tensor::adopt(original);
  }
  const DType dtype = from_dlpack_type(source.dtype);
  OpdockTensor view{};
  view.data = static_cast<std::byte*>(source.data) + source.byte_offset;
  view.shape = source.shape;
  view.strides = source.strides;
  view.device = from_dlpack_device(source.device);
  view.ndim = source.ndim;
  view.dtype = to_c(dtype);
  if (stream && is_accelerator(view.device)) accelerator_of(view.device).memory.wait_for(*stream);
  view.flags = (managed.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0 ? OPDOCK_TENSOR_READ_ONLY : 0;
  if (is_aligned(view.data, dtype) || is_accelerator(view.device)) return wrap_memory(view, delete_managed, &managed);

  Tensor copy = copy_to_aligned(view);
  delete_managed(&managed);
  return copy;
}

DLManagedTensorVersioned* export_dlpack(const Tensor& tensor, std::optional<void*> stream) {
  require_strided(*tensor.handle(), "be shared through DLPack");
  require_elements(tensor, "shared through DLPack");
  const std::int32_t type = dlpack_device_type(tensor.device());
  if (type == 0) fail<DeviceError>("a tensor on ", tensor.device(), " has no memory that DLPack can share");
  const DLDevice device{.device_type = static_cast<DLDeviceType>(type), .device_id = tensor.device().index};
  if (DeviceBuffer* buffer = device_buffer_of(tensor)) buffer->owner->lend(*buffer, stream);
  auto* managed = new (allocate(sizeof(DLManagedTensorVersioned)))
      DLManagedTensorVersioned{.version = {.major = DLPACK_MAJOR_VERSION, .minor = DLPACK_MINOR_VERSION},
                               .manager_ctx = tensor.handle(),
                               .deleter = delete_exported,
                               .flags = is_writable(*tensor.handle()) ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY,
                               .dl_tensor = {.data = tensor.raw_data(),
                                             .device = device,
                                             .ndim = tensor.ndim(),
                                             .dtype = to_dlpack_type(tensor.dtype()),
                                             .shape = const_cast<std::int64_t*>(tensor.shape().data()),
                                             .strides = const_cast<std::int64_t*>(tensor.strides().data()),
                                             .byte_offset = 0}};
  retain(tensor.handle());
  return managed;
}

}  // namespace opdock::core
