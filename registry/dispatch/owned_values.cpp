#include "dispatch/owned_values.hpp"

#include <algorithm>
#include <span>

#include "memory/pool.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

OpdockValue make_tensor_list(OpdockTensor* const* tensors, std::int32_t count) {
  if (count < 0) fail<ValueError>("a list cannot have ", count, " tensors");
  const std::span given(tensors, count);
  if (std::ranges::find(given, nullptr) != given.end()) fail<ValueError>("a list of tensors cannot hold null");
  OpdockValue list{};
  list.kind = OPDOCK_VALUE_TENSORS;
  if (count == 0) return list;

  auto* const items = static_cast<OpdockTensor**>(allocate(given.size_bytes()));
  std::ranges::copy(given, items);
  std::ranges::for_each(given, retain);
  list.count = count;
  list.as.tensors = items;
  return list;
}

OpdockValue share_value(const OpdockValue& argument) {
  if (argument.kind == OPDOCK_VALUE_TENSORS) return make_tensor_list(argument.as.tensors, argument.count);
  if (argument.kind != OPDOCK_VALUE_TENSOR) return Value(std::nullopt);
  retain(argument.as.tensor);
  return Value(read<Tensor>(argument));
}

void release_value(OpdockValue& value) noexcept {
  if (value.kind == OPDOCK_VALUE_TENSOR) release(value.as.tensor);
  if (value.kind == OPDOCK_VALUE_TENSORS && value.count > 0) {
    const std::span items(const_cast<OpdockTensor**>(value.as.tensors), value.count);
    std::ranges::for_each(items, release);
    deallocate(static_cast<void*>(items.data()), items.size_bytes());
  }
  value = {};
}

}  // namespace opdock::core
