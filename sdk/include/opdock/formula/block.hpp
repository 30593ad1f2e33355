// Turns a formula into a CPU kernel: a block function over contiguous elements.
#pragma once

#include <opdock/plugin.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/formula/block_arguments.hpp>
#include <type_traits>
#include <utility>

namespace opdock::formula::inline OPDOCK_ISA {
namespace blocks {

/// Stores one step's results, of which only `left` may exist.
template <class T, class Result>
OPDOCK_LANEWISE void write(void* output, std::int64_t index, std::int64_t left, bool streaming, Result result) {
  if constexpr (category(dtype_of<T>) == Category::complex) {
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

template <Role R, class Value>
OPDOCK_LANEWISE bool divides_by_zero(Value value) {
  if constexpr (R == Role::divisor && IntegerLanes<Value>) {
    return any_lane(value == 0);
  } else {
    return false;
  }
}

template <class Formula, class T, class Indices = std::make_index_sequence<Formula::roles.size()>>
class Kernel;

template <class Formula, class T, std::size_t... Index>
class Kernel<Formula, T, std::index_sequence<Index...>> {
 public:
  OPDOCK_LANEWISE static OpdockStatus run(const void* const* inputs, void* output, std::int64_t count,
                                          const OpdockValue* args, bool streaming) {
    if constexpr (std::is_same_v<Result, bool>) {
      std::fill_n(static_cast<bool*>(output), count, evaluate(source<Index>(inputs, args).at(0, 1)...));
      return OPDOCK_OK;
    } else {
      return loop(output, count, streaming, source<Index>(inputs, args)...);
    }
  }

 private:
  using V = LanesFor<T>;

  template <class... Values>
  OPDOCK_LANEWISE static auto evaluate(Values... values) {
    return Formula::template evaluate<V::kCategory, V>(values...);
  }

  template <Role R>
  using Argument =
      std::conditional_t<R == Role::plain, Plain, std::conditional_t<R == Role::condition, decltype(V() == V()), V>>;
  using Result = decltype(Formula::template evaluate<V::kCategory, V>(Argument<Formula::roles[Index]>()...));
  static constexpr bool kInterleaves =
      std::is_same_v<T, BFloat16> && std::is_same_v<Result, V> && ((Formula::roles[Index] != Role::condition) && ...);

  template <std::size_t Position>
  OPDOCK_LANEWISE static auto source(const void* const* inputs, const OpdockValue* args) {
    constexpr Role kRole = Formula::roles[Position];
    constexpr int kArray =
        ((Index < Position && Formula::roles[Index] != Role::number && Formula::roles[Index] != Role::plain ? 1 : 0) +
         ...);
    if constexpr (kRole == Role::plain) {
      return Constant<Plain>{{args[Position].as.integer}};
    } else if constexpr (kRole == Role::number) {
      return Constant<V>{read_number<Computed<T>>(args[Position])};
    } else if constexpr (kRole == Role::condition) {
      return Conditions<T>{static_cast<const bool*>(inputs[kArray])};
    } else if constexpr (kInterleaves) {
      return InterleavedOperands{static_cast<const std::uint16_t*>(inputs[kArray])};
    } else {
      return Operands<T>{static_cast<const T*>(inputs[kArray])};
    }
  }

  /// Computes one step's elements as they are stored.
  template <class... Values>
  OPDOCK_LANEWISE static auto step(Values... values) {
    if constexpr (kInterleaves) {
      const auto even = packing::round_into_high_halves(evaluate(part(&Interleaved::even, values)...));
      const auto odd = packing::round_into_high_halves(evaluate(part(&Interleaved::odd, values)...));
      return Vec<std::uint16_t>(hn::InterleaveOdd(TagOf<std::uint16_t>(), even, odd));
    } else {
      return evaluate(values...);
    }
  }

  /// One loop serves the body and the tail, which so get the same bits, and keeps the code small.
  template <class... Sources>
  OPDOCK_LANEWISE static OpdockStatus loop(void* output, std::int64_t count, bool streaming, Sources... sources) {
    using Stored = std::conditional_t<kInterleaves, std::uint16_t, T>;
    // No element depends on another. Told so, GCC vectorises complex arithmetic, as long as the parts move separately.
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (std::int64_t index = 0; index < count; index += LanesFor<Stored>::kLanes) {
      const std::int64_t left = count - index;
      if ((divides_by_zero<Formula::roles[Index]>(sources.at(index, left)) || ...)) [[unlikely]] {
        return opdock_api->fail(OPDOCK_VALUE_ERROR, "integer division by zero");
      }
      write<Stored>(output, index, left, streaming, step(sources.at(index, left)...));
    }
    return OPDOCK_OK;
  }
};

/// A function of one operand, as a formula.
template <class Function>
struct Shortcut {
  static constexpr std::array roles{Role::operand};

  template <Category, class V>
  OPDOCK_LANEWISE static V evaluate(V input) {
    return Function()(input);
  }
};

}  // namespace blocks

/// An OpdockBlockFn for elements stored as T. A formula that returns a plain bool gives it for every element.
///
/// A binary formula may have `bool with_shortcut(const Formula&, V second, auto use)`, which is asked when the second
/// operand is a number. It may pass `use` a function of the first alone, which must give the formula's own bits.
template <class Formula, class T>
OpdockStatus block(const void* const* inputs, void* output, std::int64_t count, const OpdockValue* args,
                   std::uint32_t hints) noexcept {
  const bool streaming = (hints & OPDOCK_HINT_STREAM) != 0;
  const auto run_shortcut = [&]<class Function>(Function) {
    blocks::Kernel<blocks::Shortcut<Function>, T>::run(inputs, output, count, args, streaming);
  };
  if constexpr (requires(blocks::LanesFor<T> second) { with_shortcut(Formula(), second, run_shortcut); }) {
    const bool is_number = args[1].kind >= OPDOCK_VALUE_BOOL && args[1].kind <= OPDOCK_VALUE_COMPLEX;
    const blocks::Operands<T> second{static_cast<const T*>(inputs[1])};
    if (is_number && with_shortcut(Formula(), second.first(), run_shortcut)) return OPDOCK_OK;
  }
  return blocks::Kernel<Formula, T>::run(inputs, output, count, args, streaming);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
