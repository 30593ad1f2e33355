#include "capture/graph.hpp"

#include "capture/record/placeholder.hpp"
#include "tensor/layout.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

bool Graph::covers(const Use& use) const {
  return use.offset() == 0 && use.view.numel() * size_of(use.view.dtype()) == storages[use.storage].bytes &&
         has_no_gaps(use.view);
}

Tensor make_bare_view(IntSpan shape, IntSpan strides, DType dtype, Device device, std::int64_t offset) {
  OpdockTensor geometry{};
  geometry.shape = shape.data();
  geometry.strides = strides.data();
  geometry.ndim = shape.rank();
  geometry.dtype = to_c(dtype);
  geometry.device = kMeta;
  Tensor view = wrap_memory(geometry, nullptr, nullptr);
  auto& record = static_cast<TensorRecord&>(*view.handle());
  record.allocation_bytes += offset - record.byte_offset;
  record.data = placeholder_address(offset);
  record.byte_offset = offset;
  record.device = device;
  record.flags |= OPDOCK_TENSOR_PLACEHOLDER;
  return view;
}

Tensor real_view(const Storage& storage, const Use& use) {
  OpdockTensor& memory = *storage.memory.handle();
  return view_like(memory, *use.view.handle(), use.offset() - memory.byte_offset);
}

}  // namespace opdock::core
