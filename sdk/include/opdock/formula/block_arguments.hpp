// How each argument of a formula is read inside a block function.
#pragma once

#include <opdock/types.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <opdock/formula/lane.hpp>
#include <opdock/formula/vec.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA::blocks {

/// Complex numbers go one at a time; all else fills registers.
template <class T>
using LanesFor = std::conditional_t<category(dtype_of<T>) == Category::complex, Lane<T>, VecFor<T>>;

template <class T>
OPDOCK_LANEWISE T read_number(const OpdockValue& value) {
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

/// An argument that is the same for every element.
template <class Value>
struct Constant {
  Value value;

  OPDOCK_LANEWISE Value at(std::int64_t, std::int64_t) const { return value; }
};

/// `at` reads the lanes from `index` on, of which only `left` may exist. Spare ones hold 1, which is cheap and
/// harmless.
template <class T>
struct Operands {
  const T* data;

  OPDOCK_LANEWISE LanesFor<T> at(std::int64_t index, std::int64_t left) const {
    if constexpr (ComplexLanes<LanesFor<T>>) {
      return T(data[index].real(), data[index].imag());
    } else {
      return HWY_LIKELY(left >= VecFor<T>::kLanes) ? load(data + index) : load(data + index, left, 1);
    }
  }

  /// The first element, in every lane.
  OPDOCK_LANEWISE LanesFor<T> first() const {
    if constexpr (ComplexLanes<LanesFor<T>>) {
      return *data;
    } else {
      return hn::BroadcastLane<0>(load(data, 1).raw);
    }
  }
};

template <class T>
struct Conditions {
  const bool* data;

  OPDOCK_LANEWISE auto at(std::int64_t index, std::int64_t left) const {
    if constexpr (ComplexLanes<LanesFor<T>>) {
      return Flag<typename T::value_type>{*reinterpret_cast<const std::uint8_t*>(data + index) != 0};
    } else {
      return HWY_LIKELY(left >= VecFor<T>::kLanes) ? load_mask<Computed<T>>(data + index)
                                                   : load_mask<Computed<T>>(data + index, left);
    }
  }
};

/// A whole register of bfloat16 widens to two of float with no shuffle, if one takes the even elements and one the odd.
struct Interleaved {
  Vec<float> even;
  Vec<float> odd;
};

struct InterleavedOperands {
  const std::uint16_t* data;

  OPDOCK_LANEWISE Interleaved at(std::int64_t index, std::int64_t left) const {
    constexpr int kOne = 0x3F80;
    const auto halves =
        HWY_LIKELY(left >= Vec<std::uint16_t>::kLanes) ? load(data + index) : load(data + index, left, kOne);
    const math::Bits<float> pairs = hn::BitCast(TagOf<std::uint32_t>(), halves.raw);
    return {math::from_bits<float>(pairs << 16), math::from_bits<float>(pairs & 0xFFFF0000)};
  }
};

/// One part of an interleaved argument, or the whole of any other.
template <class Value>
OPDOCK_LANEWISE auto part(Vec<float> Interleaved::* which, Value value) {
  if constexpr (std::is_same_v<Value, Interleaved>) {
    return value.*which;
  } else {
    return value;
  }
}

}  // namespace opdock::formula::inline OPDOCK_ISA::blocks
