// The types in which products are summed, and moving one register of them to and from memory.
#pragma once

#include <opdock/families/matrix_product.hpp>
#include <opdock/formula/vec_memory.hpp>

#include <cstdint>
#include <type_traits>

namespace opdock::gemm::inline OPDOCK_ISA {

namespace hn = formula::hn;
using formula::Vec;

/// Integers come here as unsigned, whose products and sums wrap to the same bits.
template <class T>
inline constexpr bool kIsShortInteger = std::is_integral_v<T> && sizeof(T) < 4;

/// Two bfloat16 that are neighbours along the depth, as the processor's dot products take them. In a register, and in a
/// left factor, the bits of a pair pass for those of a float.
struct Pair {
  BFloat16 first;
  BFloat16 second;
};

template <class T>
struct Summed : std::conditional<kIsShortInteger<T>, std::uint32_t, formula::Computed<T>> {};
template <>
struct Summed<Pair> : std::type_identity<float> {};

/// The type in which the products of two T are summed.
template <class T>
using Sum = Summed<T>::type;

template <class T>
inline constexpr bool kIsOwnSum = std::is_same_v<T, Sum<T>>;

template <class T>
inline constexpr bool kIsRealFloat = std::is_floating_point_v<Sum<T>>;

/// A MatrixProduct whose `right` is read as it is stored. All else has the type of the sums.
template <class T>
struct MixedProduct {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Matrix<const Sum<T>> left;
  Matrix<const T> right;
  Matrix<const Sum<T>> bias;
  Matrix<Sum<T>> result;
};

/// A complex number fills two neighbouring lanes.
template <class T>
using Lane = Element<real_part(dtype_of<Sum<T>>)>;
template <class T>
inline constexpr int kParts = category(dtype_of<Sum<T>>) == Category::complex ? 2 : 1;

template <class T>
using Register = Vec<Lane<T>>;
/// The elements in one register.
template <class T>
inline constexpr std::int64_t kWidth = Register<T>::kLanes / kParts<T>;

inline constexpr bool kHas32Registers = HWY_REGISTERS >= 32;

template <class T>
OPDOCK_LANEWISE auto* parts_of(T* elements) {
  using Part = Element<real_part(dtype_of<T>)>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Part, Part>*>(elements);
}

/// Reads a whole register, or only `count` elements and zeros.
template <class T, class... Count>
OPDOCK_LANEWISE Register<T> load_elements(const T* from, Count... count) {
  if constexpr (kIsShortInteger<T>) {
    using Tag = Register<T>::Tag;
    return hn::PromoteTo(Tag(), formula::packing::read<hn::Rebind<T, Tag>>(from, count...));
  } else if constexpr (std::is_same_v<T, Pair>) {
    return formula::load(reinterpret_cast<const float*>(from), count...);
  } else {
    return formula::load(parts_of(from), (count * kParts<T>)...);
  }
}

/// Writes a whole register of sums, or only `count` elements.
template <class T, class... Count>
OPDOCK_LANEWISE void store_elements(T* to, Register<T> values, Count... count) {
  formula::store(parts_of(to), values, (count * kParts<T>)...);
}

/// Adds the products of two registers of T to `sums`. Pairs need has_fast_bfloat16_dots().
template <class T>
OPDOCK_LANEWISE void add_products(Register<T> left, Register<T> right, Register<T>& sums) {
  if constexpr (std::is_same_v<T, Pair>) {
    // An intrinsic would need the whole source compiled for this extension.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sums.raw.raw) : "v"(left.raw.raw), "v"(right.raw.raw));
  } else {
    sums = fma(left, right, sums);
  }
}

/// Swaps the real and the imaginary part of each complex number.
template <class Real>
OPDOCK_LANEWISE Vec<Real> swap_parts(Vec<Real> values) {
  return hn::Reverse2(typename Vec<Real>::Tag(), values.raw);
}

/// Multiplies complex numbers, and rounds each product of parts before it is added.
template <class Real>
OPDOCK_LANEWISE Vec<Real> complex_product(Vec<Real> a, Vec<Real> b) {
  return hn::AddSub((a * Vec<Real>(hn::DupEven(b.raw))).raw, (swap_parts(a) * Vec<Real>(hn::DupOdd(b.raw))).raw);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
