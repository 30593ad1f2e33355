// Turns a formula into a CPU kernel: a block function over contiguous elements.
#pragma once

#include <opdock/plugin.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <opdock/formula/lane.hpp>
#include <opdock/formula/vec.hpp>
#include <type_traits>
#include <utility>

namespace opdock::formula::inline OPDOCK_ISA {
namespace blocks {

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

template <class Formula, class T, std::size_t Index>
OPDOCK_LANEWISE auto source(const void* const* inputs, const OpdockValue* args) {
  constexpr Role kRole = Formula::roles[Index];
  constexpr auto kArraysBefore = std::count_if(Formula::roles.begin(), Formula::roles.begin() + Index,
                                               [](Role role) { return role != Role::number && role != Role::plain; });
  if constexpr (kRole == Role::plain) {
    return Constant<Plain>{{args[Index].as.integer}};
  } else if constexpr (kRole == Role::number) {
    return Constant<LanesFor<T>>{read_number<Computed<T>>(args[Index])};
  } else if constexpr (kRole == Role::condition) {
    return Conditions<T>{static_cast<const bool*>(inputs[kArraysBefore])};
  } else {
    return Operands<T>{static_cast<const T*>(inputs[kArraysBefore])};
  }
}

template <Role R, class Value>
OPDOCK_LANEWISE bool divides_by_zero(Value value) {
  if constexpr (R == Role::divisor && IntegerLanes<Value>) {
    return any_lane(value == 0);
  } else {
    return false;
  }
}

template <class T, class Result>
OPDOCK_LANEWISE void write(void* output, std::int64_t index, std::int64_t left, bool streaming, Result result) {
  if constexpr (ComplexLanes<LanesFor<T>>) {
    auto& to = static_cast<decltype(result.raw)*>(output)[index];
    if constexpr (ComplexLanes<Result>) {
      to.real(result.raw.real());
      to.imag(result.raw.imag());
    } else {
      to = result.raw;
    }
  } else {
    auto* const to = static_cast<std::conditional_t<LaneMask<Result>, bool, T>*>(output) + index;
    if (HWY_UNLIKELY(left < VecFor<T>::kLanes)) {
      store(to, result, left);
    } else if (HWY_UNLIKELY(streaming)) {
      stream(to, result);
    } else {
      store(to, result);
    }
  }
}

/// One loop serves the body and the tail, so each formula is compiled once and gives the same bits in both.
template <class Formula, class T, std::size_t... Index, class... Sources>
OPDOCK_LANEWISE OpdockStatus run(std::index_sequence<Index...>, void* output, std::int64_t count, bool streaming,
                                 Sources... sources) {
  using V = LanesFor<T>;
  // No element depends on another. Told so, GCC vectorises complex arithmetic, as long as the parts move separately.
#if !defined(__clang__)
#pragma GCC ivdep
#endif
  for (std::int64_t index = 0; index < count; index += V::kLanes) {
    const std::int64_t left = count - index;
    if ((divides_by_zero<Formula::roles[Index]>(sources.at(index, left)) || ...)) [[unlikely]] {
      return opdock_api->fail(OPDOCK_VALUE_ERROR, "integer division by zero");
    }
    write<T>(output, index, left, streaming, Formula::template evaluate<V::kCategory, V>(sources.at(index, left)...));
  }
  return OPDOCK_OK;
}

}  // namespace blocks

/// An OpdockBlockFn for elements stored as T.
template <class Formula, class T>
OpdockStatus block(const void* const* inputs, void* output, std::int64_t count, const OpdockValue* args,
                   std::uint32_t hints) noexcept {
  return [&]<std::size_t... Index>(std::index_sequence<Index...> arguments) __attribute__((always_inline)) {
    return blocks::run<Formula, T>(arguments, output, count, (hints & OPDOCK_HINT_STREAM) != 0,
                                   blocks::source<Formula, T, Index>(inputs, args)...);
  }(std::make_index_sequence<Formula::roles.size()>());
}

}  // namespace opdock::formula::inline OPDOCK_ISA
