// The types of op arguments. Each is an OpdockValue that admits only certain kinds, and borrows what it is made from.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <opdock/tensor.hpp>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace opdock {

template <class T>
concept ComplexNumber = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;
template <class T>
concept Number = std::is_arithmetic_v<T> || ComplexNumber<T>;

/// Any argument. With no value given, it stands for the argument's default.
struct Value : OpdockValue {
  Value() : OpdockValue{} {}
  Value(const OpdockValue& value) : OpdockValue(value) {}
  Value(std::nullopt_t) : Value(OPDOCK_VALUE_NONE, 0) { as.tensor = nullptr; }
  Value(const Tensor& tensor) : Value(tensor.defined() ? OPDOCK_VALUE_TENSOR : OPDOCK_VALUE_NONE, 0) {
    as.tensor = tensor.handle();
  }
  Value(DType dtype) : Value(OPDOCK_VALUE_DTYPE, 0) { as.integer = to_c(dtype); }
  Value(Device device) : Value(OPDOCK_VALUE_DEVICE, 0) { as.device = device; }
  Value(const char* text) : Value(OPDOCK_VALUE_STRING, 0) { as.string = text; }
  Value(IntSpan list) : Value(OPDOCK_VALUE_INTS, list.size()) { as.integers = list.data(); }
  Value(std::span<const double> list) : Value(OPDOCK_VALUE_REALS, list.size()) { as.reals = list.data(); }
  Value(std::span<const Tensor> list) : Value(OPDOCK_VALUE_TENSORS, list.size()) {
    as.tensors = reinterpret_cast<OpdockTensor* const*>(list.data());
  }

  template <Number T>
  Value(T number) : Value(kind_of(number), 0) {
    if constexpr (ComplexNumber<T>) {
      as.parts[0] = number.real();
      as.parts[1] = number.imag();
    } else if constexpr (std::is_floating_point_v<T>) {
      as.real = number;
    } else {
      as.integer = static_cast<std::int64_t>(number);
    }
  }

  bool is_none() const { return kind == OPDOCK_VALUE_NONE; }
  bool is_tensor() const { return kind == OPDOCK_VALUE_TENSOR; }

 private:
  Value(std::int32_t value_kind, std::size_t length) {
    kind = value_kind;
    count = static_cast<std::int32_t>(length);
  }

  template <Number T>
  static constexpr std::int32_t kind_of(T number) {
    if constexpr (ComplexNumber<T>) {
      return OPDOCK_VALUE_COMPLEX;
    } else if constexpr (std::is_floating_point_v<T>) {
      return OPDOCK_VALUE_FLOAT;
    } else if constexpr (std::is_same_v<T, bool>) {
      return OPDOCK_VALUE_BOOL;
    } else {
      return std::is_unsigned_v<T> && static_cast<std::int64_t>(number) < 0 ? OPDOCK_VALUE_UINT : OPDOCK_VALUE_INT;
    }
  }
};

/// A number of any category.
struct Scalar : Value {
  template <Number T>
  Scalar(T number) : Value(number) {}
  explicit Scalar(const OpdockValue& number) : Value(number) {}

  Category category() const {
    switch (kind) {
      case OPDOCK_VALUE_BOOL: return Category::boolean;
      case OPDOCK_VALUE_FLOAT: return Category::floating;
      case OPDOCK_VALUE_COMPLEX: return Category::complex;
      default: return Category::integer;
    }
  }

  /// Converts as `static_cast` does. A real `T` takes the real part.
  template <Number T>
  T to() const {
    if constexpr (ComplexNumber<T>) {
      using Part = typename T::value_type;
      return {to<Part>(), kind == OPDOCK_VALUE_COMPLEX ? static_cast<Part>(as.parts[1]) : Part{0}};
    } else {
      if (category() >= Category::floating) return static_cast<T>(as.real);
      if (kind == OPDOCK_VALUE_UINT) return static_cast<T>(static_cast<std::uint64_t>(as.integer));
      return static_cast<T>(as.integer);
    }
  }
};

inline void append_text(std::string& text, const Scalar& number) {
  switch (number.kind) {
    case OPDOCK_VALUE_BOOL: text += number.to<bool>() ? "True" : "False"; break;
    case OPDOCK_VALUE_INT: append_text(text, number.to<std::int64_t>()); break;
    case OPDOCK_VALUE_UINT: append_text(text, number.to<std::uint64_t>()); break;
    case OPDOCK_VALUE_FLOAT: append_text(text, number.to<double>()); break;
    default: text += to_text("(", number.as.parts[0], number.as.parts[1] < 0 ? "" : "+", number.as.parts[1], "j)");
  }
}

/// Reads a checked value as a `T`: by reference where the value holds one, so that a Plan can tell which it is.
template <class T>
decltype(auto) read(const OpdockValue& value) {
  if constexpr (std::is_same_v<T, Tensor>) {
    return Tensor::borrow(value.as.tensor);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return (value.as.integer);
  } else if constexpr (std::is_same_v<T, double>) {
    return (value.as.real);
  } else if constexpr (std::is_same_v<T, Device>) {
    return Device(value.as.device);
  } else if constexpr (std::is_base_of_v<OpdockValue, T>) {
    return static_cast<const T&>(value);
  } else {
    return static_cast<T>(value.as.integer);
  }
}

/// A tensor or a number.
struct Operand : Value {
  Operand(const Tensor& tensor) : Value(tensor) {}
  Operand(const Scalar& number) : Value(number) {}
  template <Number T>
  Operand(T number) : Value(number) {}

  const Tensor& tensor() const { return read<Tensor>(*this); }
  const Scalar& number() const { return read<Scalar>(*this); }
};

/// A list of integers. Where the signature says `int[N]`, one integer will do; rules and kernels always get a list.
struct Ints : Value {
  using Item = std::int64_t;

  Ints() : Value(IntSpan()) {}
  Ints(std::initializer_list<Item> list) : Value(IntSpan(list)) {}
  template <std::convertible_to<IntSpan> List>
  Ints(const List& list) : Value(IntSpan(list)) {}
  template <std::integral T>
  Ints(T lone) : Value(static_cast<Item>(lone)) {}

  std::size_t size() const { return count; }
  bool empty() const { return count == 0; }
  const Item* data() const { return as.integers; }
  const Item* begin() const { return data(); }
  const Item* end() const { return data() + count; }
  Item operator[](std::size_t index) const { return data()[index]; }
};

template <class T>
struct ListOf : Value {
  using Item = T;

  ListOf(std::span<const T> list) : Value(list) {}
  ListOf(std::initializer_list<T> list) : Value(std::span<const T>(list.begin(), list.size())) {}
  ListOf(const std::vector<T>& list) : Value(std::span<const T>(list)) {}

  std::size_t size() const { return count; }
  bool empty() const { return count == 0; }
  const T* data() const { return reinterpret_cast<const T*>(as.reals); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + count; }
  const T& operator[](std::size_t index) const { return data()[index]; }
};
using Floats = ListOf<double>;
using Tensors = ListOf<Tensor>;

/// A `T`, or None.
template <class T>
struct Optional : Value {
  Optional() : Value(std::nullopt) {}
  Optional(std::nullopt_t none) : Value(none) {}
  template <std::convertible_to<T> U>
  Optional(const U& value) : Value(static_cast<const T&>(value)) {}
  template <class List = T>
  Optional(std::initializer_list<typename List::Item> list) : Value(List(list)) {}

  explicit operator bool() const { return !is_none(); }
  decltype(auto) operator*() const { return read<T>(*this); }
  const T* operator->() const { return &**this; }
  T value_or(T fallback) const { return is_none() ? fallback : **this; }
};

/// The dimension `dim`, or all if it is None.
inline DimSet dim_set(const Optional<std::int64_t>& dim) { return dim ? DimSet{1} << *dim : ~DimSet{0}; }

}  // namespace opdock
