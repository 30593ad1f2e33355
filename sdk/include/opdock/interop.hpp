// Getting a program's own data into and out of tensors.
#pragma once

#include <opdock/capture.h>

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <memory>
#include <opdock/ops/copies.hpp>
#include <ranges>
#include <utility>
#include <vector>

namespace opdock {

/// A CPU tensor with a copy of `values`, in row-major order.
template <std::ranges::sized_range Values>
Tensor tensor(const Values& values, IntSpan shape) {
  using T = std::ranges::range_value_t<Values>;
  if (count_elements(shape) != std::ranges::ssize(values)) {
    fail<ValueError>("the shape ", shape, " cannot hold ", std::ranges::size(values), " elements");
  }
  Tensor result = Tensor::allocate(shape, dtype_of<T>);
  std::ranges::copy(values, result.data<T>());
  return result;
}
template <std::ranges::sized_range Values>
Tensor tensor(const Values& values) {
  return tensor(values, {std::ranges::ssize(values)});
}
template <class T>
Tensor tensor(std::initializer_list<T> values, IntSpan shape) {
  return tensor<std::initializer_list<T>>(values, shape);
}
template <class T>
Tensor tensor(std::initializer_list<T> values) {
  return tensor<std::initializer_list<T>>(values);
}

/// The elements in row-major order, converted to `T`, from any device.
template <class T>
std::vector<T> to_vector(const Tensor& source) {
  if (opdock_api->plans->is_capturing() != 0) fail<ValueError>("a tensor's elements cannot be read during a capture");
  const Tensor plain = contiguous(to(source, kCpu, dtype_of<T>));
  return std::vector<T>(plain.data<T>(), plain.data<T>() + plain.numel());
}

/// A tensor over the program's own CPU memory, read-only if `T` is const. Empty `strides` mean row-major. The memory
/// must outlive every view of it; `release`, if given, is called when the last one goes.
template <class T>
Tensor from_memory(T* data, IntSpan shape, IntSpan strides = {}, std::function<void()> release = {}) {
  if (!strides.empty() && strides.size() != shape.size()) {
    fail<ValueError>("the shape ", shape, " does not match the strides ", strides);
  }
  OpdockTensor view{};
  view.data = const_cast<std::remove_const_t<T>*>(data);
  view.shape = shape.data();
  view.strides = strides.empty() ? nullptr : strides.data();
  view.ndim = shape.rank();
  view.dtype = to_c(dtype_of<T>);
  view.flags = std::is_const_v<T> ? OPDOCK_TENSOR_READ_ONLY : 0;

  using Release = std::function<void()>;
  auto owner = release ? std::make_unique<Release>(std::move(release)) : nullptr;
  const auto call_release = [](void* context) { (*std::unique_ptr<Release>(static_cast<Release*>(context)))(); };
  OpdockTensor* handle = nullptr;
  check(opdock_api->tensor_wrap(&view, owner ? +call_release : nullptr, owner.get(), &handle));
  std::ignore = owner.release();
  return Tensor::adopt(handle);
}

/// Shares memory, and owns `managed` unless it throws.
inline Tensor from_dlpack(DLManagedTensorVersioned* managed) {
  OpdockTensor* handle = nullptr;
  check(opdock_api->from_dlpack(managed, &handle));
  return Tensor::adopt(handle);
}

/// Likewise, for a tensor with work pending on its producer's `stream`; null is the device's default stream.
inline Tensor from_dlpack(DLManagedTensorVersioned* managed, void* stream) {
  OpdockTensor* handle = nullptr;
  check(opdock_api->from_dlpack_on_stream(managed, stream, &handle));
  return Tensor::adopt(handle);
}

/// Shares memory. The caller ends with the result's deleter.
inline DLManagedTensorVersioned* to_dlpack(const Tensor& source) {
  DLManagedTensorVersioned* managed = nullptr;
  check(opdock_api->to_dlpack(source.handle(), &managed));
  return managed;
}

/// Likewise, but the consumer's `stream` waits for the tensor's pending work, and the caller does not.
inline DLManagedTensorVersioned* to_dlpack(const Tensor& source, void* stream) {
  DLManagedTensorVersioned* managed = nullptr;
  check(opdock_api->to_dlpack_on_stream(source.handle(), stream, &managed));
  return managed;
}

}  // namespace opdock
