#include "tensor_file.hpp"

#include <memory>
#include <tuple>

#include "files/files.hpp"
#include "target.hpp"
#include "tensor/record.hpp"
#include "tensor/sparse.hpp"

// Stand-ins for the rest of the core, over a libopdock that need not be instrumented.
namespace opdock::core {

void refuse_sparse(const OpdockTensor& /*tensor*/, std::string_view action) { fail<TypeError>(action); }

Tensor wrap_memory(const OpdockTensor& view, void (*deleter)(void*), void* context) {
  OpdockTensor* handle = nullptr;
  check(opdock_api->tensor_wrap(&view, deleter, context, &handle));
  return Tensor::adopt(handle);
}

/// From the heap and not the pool, so that AddressSanitizer knows where the elements end.
Tensor allocate_tensor(IntSpan shape, DType dtype, Device /*device*/, const OpdockTensor* /*order_like*/) {
  auto elements = std::make_unique<char[]>(count_bytes(shape, dtype));
  OpdockTensor view{};
  view.data = elements.get();
  view.shape = shape.data();
  view.ndim = shape.rank();
  view.dtype = to_c(dtype);
  Tensor tensor = wrap_memory(view, [](void* owned) { delete[] static_cast<char*>(owned); }, elements.get());
  std::ignore = elements.release();
  return tensor;
}

}  // namespace opdock::core

namespace {

using namespace opdock;
using core::Access;

std::string_view bytes_of(const Tensor& dense) {
  return {static_cast<const char*>(dense.raw_data()), static_cast<std::size_t>(dense.numel() * size_of(dense.dtype()))};
}

template <class Read>
void allowing_refusal(Read read) {
  try {
    read();
  } catch (const FileError& refusal) {
    require_one_line(refusal.what());
  }
}

}  // namespace

void read_tensor_file(std::string_view content) {
  const char* path = file_with(content);
  std::vector<std::string> names;
  allowing_refusal([&] { names = core::list_tensor_file(path); });
  if (!names.empty()) allowing_refusal([&] { core::load_tensor_file(path, "proj.wieght", Access::copy); });
  for (const std::string& name : names) {
    require(name.find('\0') == std::string::npos, "a listed name can be asked for");
    Tensor copied;
    allowing_refusal([&] { copied = core::load_tensor_file(path, name.c_str(), Access::copy); });
    if (copied.handle() == nullptr) continue;
    const Tensor mapped = core::load_tensor_file(path, name.c_str(), Access::map);
    require(bytes_of(copied).size() < content.size(), "a tensor is smaller than its file");
    require(bytes_of(copied) == bytes_of(mapped), "a copy and a mapping agree");
  }
}
