#include "cases/elements.hpp"

#include <cstring>
#include <opdock/sparse.hpp>
#include <type_traits>

namespace opdock::cases {
namespace {

/// The compiler's own type for the half-precision elements.
template <class T>
using Native = std::conditional_t<std::is_same_v<T, Float16>, _Float16,
                                  std::conditional_t<std::is_same_v<T, BFloat16>, __bf16, T>>;

template <class Map>
Tensor mapped(const Tensor& tensor, DType dtype, Map map) {
  if (tensor.is_sparse()) return with_values(tensor, mapped(tensor.values(), dtype, map));
  Tensor result = Tensor::allocate(tensor.shape(), dtype);
  Cursor from(tensor);
  Cursor to(result);
  for (std::int64_t index = 0; index < tensor.numel(); ++index, from.advance(), to.advance()) to.set(map(from.get()));
  return result;
}

}  // namespace

Scalar Cursor::get() const {
  Scalar number = 0;
  visit_dtype(dtype_ == DType::boolean ? DType::uint8 : dtype_, [&]<class T>() {
    const auto element = *reinterpret_cast<const Native<T>*>(address_);
    number = static_cast<std::conditional_t<is_half(dtype_of<T>), float, T>>(element);
  });
  return number;
}

void Cursor::set(const Scalar& number) const {
  visit_dtype(dtype_, [&]<class T>() {
    using Via = std::conditional_t<is_half(dtype_of<T>), double, T>;
    *reinterpret_cast<Native<T>*>(address_) = static_cast<Native<T>>(number.to<Via>());
  });
}

// Where two calls are inlined one after the other, GCC drops a rounding to bfloat16 that follows one to float16.
[[gnu::noinline]] double round_to(DType dtype, double number) {
  switch (real_part(dtype)) {
    case DType::float16: return static_cast<double>(static_cast<_Float16>(number));
    case DType::bfloat16: return static_cast<double>(static_cast<__bf16>(number));
    case DType::float32: return static_cast<float>(number);
    default: return number;
  }
}

Tensor dense_copy(const Tensor& tensor) {
  if (tensor.is_sparse()) return with_each_part(tensor, dense_copy);
  Tensor copy = Tensor::allocate(tensor.shape(), tensor.dtype());
  const std::int64_t size = size_of(tensor.dtype());
  Cursor source(tensor);
  for (std::int64_t index = 0; index < tensor.numel(); ++index, source.advance()) {
    std::memcpy(static_cast<std::byte*>(copy.raw_data()) + index * size, source.address(), size);
  }
  return copy;
}

Tensor converted(const Tensor& tensor, DType dtype) {
  return mapped(tensor, dtype, [](const Scalar& number) { return number; });
}

Tensor magnitudes(const Tensor& tensor) {
  if (category(tensor.dtype()) == Category::integer) return dense_copy(tensor);  // They may be indices.
  return mapped(tensor, tensor.dtype(), [](const Scalar& number) { return std::abs(number.to<Complex>()); });
}

}  // namespace opdock::cases
