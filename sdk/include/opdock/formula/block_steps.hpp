// The ways in which a block function steps through elements stored as T. Each names its lanes, V, reads one step of an
// operand, and writes one step of the results.
#pragma once

#include <cstdint>
#include <opdock/formula/vec.hpp>
#include <opdock/formula/vec_complex_math.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA::blocks {

/// Complex numbers, whose parts go into a register each.
template <class T>
struct SplitParts {
  using Part = T::value_type;
  using V = ComplexVec<Part>;

  OPDOCK_LANEWISE static V read(const T* from) { return load_complex(from); }
  OPDOCK_LANEWISE static Mask<Part> read_condition(const bool* from) { return load_mask<Part>(from); }

  template <class Out, class Result>
  OPDOCK_LANEWISE static void write(Out* to, Result result, bool streaming) {
    if constexpr (ComplexLanes<Result>) {
      store_complex(to, result, streaming);
    } else {
      packing::write_whole(to, packing::pack<Out>(result), streaming);
    }
  }
};

template <class T>
struct OneRegister {
  using V = VecFor<T>;

  OPDOCK_LANEWISE static V read(const T* from) { return load(from); }
  OPDOCK_LANEWISE static Mask<Computed<T>> read_condition(const bool* from) { return load_mask<Computed<T>>(from); }

  template <class Out, class Result>
  OPDOCK_LANEWISE static void write(Out* to, Result result, bool streaming) {
    packing::write_whole(to, packing::pack<Out>(result), streaming);
  }
};

template <class T>
struct TwoRegisters {
  using V = Vec<Computed<T>, 2>;
  static constexpr std::int64_t kHalf = VecFor<T>::kLanes;

  OPDOCK_LANEWISE static V read(const T* from) { return {load(from), load(from + kHalf)}; }

  OPDOCK_LANEWISE static void write(T* to, V result, bool streaming) {
    OneRegister<T>::write(to, result.low, streaming);
    OneRegister<T>::write(to + kHalf, result.high, streaming);
  }
};

/// A whole register of bfloat16 widens to two of float with no shuffle, if one takes the even elements and one the odd.
/// Results that are `Exact` in bfloat16 are not rounded.
template <bool Exact>
struct EvenAndOdd {
  using V = Vec<float, 2>;

  OPDOCK_LANEWISE static V read(const BFloat16* from) {
    const auto pairs = math::from_bits<std::uint32_t>(load(&from->bits));
    return {math::from_bits<float>(pairs << 16), math::from_bits<float>(pairs & 0xFFFF0000)};
  }

  OPDOCK_LANEWISE static void write(BFloat16* to, V result, bool streaming) {
    packing::write_whole(to, hn::InterleaveOdd(TagOf<std::uint16_t>(), halves(result.low), halves(result.high)),
                         streaming);
  }

 private:
  OPDOCK_LANEWISE static auto halves(Vec<float> values) {
    return Exact ? math::from_bits<std::uint16_t>(values).raw : packing::round_into_high_halves(values);
  }
};

}  // namespace opdock::formula::inline OPDOCK_ISA::blocks
