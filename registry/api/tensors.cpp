// Tensors, in memory and in files.
#include <string>
#include <vector>

#include "api/entries.hpp"
#include "dispatch/owned_values.hpp"
#include "files/files.hpp"
#include "hooks/capture.hpp"
#include "support/grown_struct.hpp"
#include "tensor/dlpack.hpp"
#include "tensor/record.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core::api {

OpdockStatus tensor_empty(const std::int64_t* shape, std::int32_t ndim, OpdockDType dtype, OpdockDevice device,
                          OpdockTensor** out) {
  return guard([&] { *out = allocate_tensor(checked_shape(shape, ndim), checked_dtype(dtype), device).release(); });
}

OpdockStatus tensor_empty_like(const OpdockTensor* model, OpdockDType dtype, OpdockDevice device, OpdockTensor** out) {
  return guard([&] {
    const IntSpan shape = checked_shape(required(model, "model")->shape, model->ndim);
    require_strided(*model, "be the model of a strided one");
    *out = allocate_tensor(shape, checked_dtype(dtype), device, model).release();
  });
}

OpdockStatus tensor_empty_pinned(const std::int64_t* shape, std::int32_t ndim, OpdockDType dtype, OpdockDevice device,
                                 OpdockTensor** out) {
  return guard([&] { *out = allocate_pinned(checked_shape(shape, ndim), checked_dtype(dtype), device).release(); });
}

OpdockStatus tensor_wrap(const OpdockTensor* view, void (*deleter)(void*), void* context, OpdockTensor** out) {
  return guard([&] { *out = wrap_memory(*required(view, "view"), deleter, context).release(); });
}

[[gnu::flatten]] OpdockStatus tensor_view(OpdockTensor* base, const std::int64_t* shape, const std::int64_t* strides,
                                          std::int32_t ndim, std::int64_t offset, OpdockDType dtype,
                                          OpdockTensor** out) {
  return guard([&] {
    if (ndim > 0) required(strides, "strides");
    require_strided(*required(base, "base"), "be viewed with strides");
    *out = make_view(*base, checked_shape(shape, ndim), strides, offset, checked_dtype(dtype)).release();
  });
}

OpdockStatus sparse_assemble(std::int32_t layout, const std::int64_t* shape, std::int32_t ndim,
                             const OpdockSparseParts* parts, OpdockTensor** out) {
  return guard([&] {
    *out = assemble_sparse(checked_layout(layout), checked_shape(shape, ndim), read_grown(required(parts, "parts")))
               .release();
  });
}

OpdockStatus tensor_list(OpdockTensor* const* tensors, std::int32_t count, OpdockValue* out) {
  return guard([&] { *out = make_tensor_list(tensors, count); });
}

OpdockStatus from_dlpack(DLManagedTensorVersioned* managed, OpdockTensor** out) {
  return guard([&] { *out = import_dlpack(*required(managed, "managed")).release(); });
}

OpdockStatus to_dlpack(OpdockTensor* tensor, DLManagedTensorVersioned** out) {
  return guard([&] { *out = export_dlpack(Tensor::borrow(required(tensor, "tensor"))); });
}

OpdockStatus from_dlpack_on_stream(DLManagedTensorVersioned* managed, void* handle, OpdockTensor** out) {
  return guard([&] { *out = import_dlpack(*required(managed, "managed"), handle).release(); });
}

OpdockStatus to_dlpack_on_stream(OpdockTensor* tensor, void* handle, DLManagedTensorVersioned** out) {
  return guard([&] { *out = export_dlpack(Tensor::borrow(required(tensor, "tensor")), handle); });
}

OpdockStatus load_tensor(const char* path, const char* name, OpdockTensor** out) {
  return guard([&] { *out = load_tensor_file(required(path, "path"), name, Access::copy).release(); });
}

OpdockStatus map_tensor(const char* path, const char* name, OpdockTensor** out) {
  return guard([&] { *out = load_tensor_file(required(path, "path"), name, Access::map).release(); });
}

OpdockStatus list_tensors(const char* path, OpdockTextFn visit, void* context) {
  return guard([&] {
    for (const std::string& name : list_tensor_file(required(path, "path"))) visit(context, name.c_str());
  });
}

OpdockStatus save_tensors(const char* path, const char* const* names, OpdockTensor* const* tensors,
                          std::int32_t count) {
  return guard([&] {
    if (count < 0) fail<ValueError>("the count of tensors is negative");
    std::vector<NamedTensor> named;
    named.reserve(count);
    for (int index = 0; index < count; ++index) {
      named.push_back({.name = names != nullptr ? names[index] : nullptr,
                       .tensor = Tensor::borrow(required(required(tensors, "tensors")[index], "tensor"))});
      require_elements(named.back().tensor, "saved");
    }
    save_tensor_file(required(path, "path"), named);
  });
}

OpdockStatus tensor_elements(OpdockTensor* tensor, void** out) {
  return guard([&] { *out = elements_of(Tensor::borrow(required(tensor, "tensor"))); });
}

}  // namespace opdock::core::api
