// What generated formulas know about the values that they compute on.
#pragma once

#include <opdock/dtype.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

/// Marks a function on lanes: always inlined, and callable from GPU code.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define OPDOCK_LANEWISE __host__ __device__ __attribute__((always_inline)) inline
#else
#define OPDOCK_LANEWISE __attribute__((always_inline)) inline
#endif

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

template <class V>
concept FloatLanes = Lanes<V> && V::kCategory == Category::floating;
template <class V>
concept IntegerLanes = Lanes<V> && V::kCategory == Category::integer;
template <class V>
concept ComplexLanes = Lanes<V> && V::kCategory == Category::complex;

/// What comparing two `M::Values` gives.
template <class M>
concept LaneMask = Lanes<typename M::Values>;

template <class T>
concept Arithmetic = std::is_arithmetic_v<T>;

/// The type in which elements stored as T compute.
template <class T>
using Computed = Element<widened(dtype_of<T>)>;

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T kNan = std::numeric_limits<T>::quiet_NaN();

/// Picks a constant for float or for double.
template <class T>
constexpr auto by_precision(auto for_float, auto for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

}  // namespace opdock::formula
