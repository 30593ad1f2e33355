// What generated formulas know about the values that they compute on.
#pragma once

#include <opdock/dtype.hpp>

#include <cstdint>
#include <type_traits>

namespace opdock::formula {

/// How one argument of an elementwise op reaches its formula.
enum class Role : std::uint8_t {
  operand,    ///< element by element, as V
  divisor,    ///< likewise, and an integer zero in it is an error
  condition,  ///< element by element, as the mask that comparing two V gives
  number,     ///< a float or Scalar argument, as a V that is the same everywhere
  plain,      ///< an int, bool or choice, as its own C++ type
};

/// Turns into whichever C++ type a formula declares for a plain argument.
struct Plain {
  std::int64_t value;

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  constexpr operator T() const {
    return static_cast<T>(value);
  }
};

/// One or more elements in registers, as opposed to a whole tensor. A number converts to it implicitly.
template <class V>
concept Lanes = requires { typename V::Element; };

}  // namespace opdock::formula
