// How each argument of a formula is read inside a block function.
#pragma once

#include <opdock/types.h>

#include <cmath>
#include <cstdint>
#include <opdock/formula/traits.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA::blocks {

template <class T>
inline T read_number(const OpdockValue& value) {
  const bool whole = value.kind != OPDOCK_VALUE_FLOAT && value.kind != OPDOCK_VALUE_COMPLEX;
  if constexpr (category(dtype_of<T>) == Category::complex) {
    using Part = T::value_type;
    return {read_number<Part>(value), static_cast<Part>(value.kind == OPDOCK_VALUE_COMPLEX ? value.as.parts[1] : 0)};
  } else if constexpr (std::is_floating_point_v<T>) {
    if (value.kind == OPDOCK_VALUE_UINT) return static_cast<T>(static_cast<std::uint64_t>(value.as.integer));
    return whole ? static_cast<T>(value.as.integer) : static_cast<T>(value.as.real);
  } else {
    if (whole) return static_cast<T>(value.as.integer);
    return static_cast<T>(std::abs(value.as.real) < 0x1p63 ? static_cast<std::int64_t>(value.as.real) : 0);
  }
}

constexpr bool is_array(Role role) { return role != Role::number && role != Role::plain; }

/// Gives the argument for the step that starts at an element. It is made from the argument's value or its array.
template <Role R, class T, class Steps>
struct Source {
  const void* data;

  OPDOCK_LANEWISE Source(const OpdockValue&, const void* const* array) : data(*array) {}
  OPDOCK_LANEWISE auto at(std::int64_t index) const {
    if constexpr (R == Role::condition) {
      return Steps::read_condition(static_cast<const bool*>(data) + index);
    } else {
      return Steps::read(static_cast<const T*>(data) + index);
    }
  }
};

template <class T, class Steps>
struct Source<Role::number, T, Steps> {
  Steps::V number;

  OPDOCK_LANEWISE Source(const OpdockValue& value, const void* const*) : number(read_number<Computed<T>>(value)) {}
  OPDOCK_LANEWISE Steps::V at(std::int64_t) const { return number; }
};

template <class T, class Steps>
struct Source<Role::plain, T, Steps> {
  Plain plain;

  OPDOCK_LANEWISE Source(const OpdockValue& value, const void* const*) : plain{value.as.integer} {}
  OPDOCK_LANEWISE Plain at(std::int64_t) const { return plain; }
};

}  // namespace opdock::formula::inline OPDOCK_ISA::blocks
