// The folds that add, multiply and count.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "reduce/any_of.hpp"
#include "reduce/batch.hpp"

namespace opdock::gpu::folding {

/// Integers wrap, so a narrower result is the low bits of the 64-bit one.
template <class T>
using SumOf = std::conditional_t<std::is_integral_v<Wide<T>>, std::uint64_t, Wide<T>>;

template <class Total>
struct Sum {
  using Partial = Total;
  TensorOf<Total> results;

  OPDOCK_GPU static Total identity() { return Total{0}; }
  OPDOCK_GPU static Total merge(Total a, Total b) { return a + b; }
  template <class T>
  OPDOCK_GPU Total read(T element) const {
    return convert<Total>(element);
  }
  OPDOCK_GPU void store(std::int64_t index, Total total) const { results.store(index, total); }
};

/// A batch of narrow integers adds up in 32 bits.
struct IntegerSum : Sum<std::uint64_t> {
  template <class Elements>
    requires(sizeof(typename Elements::Element) < 4)
  OPDOCK_GPU std::uint64_t fold(const Elements& batch) const {
    std::int32_t total = 0;
    batch.each([&](auto element, int) { total += element; });
    return static_cast<std::int64_t>(total);
  }
};

/// A sum of floats or of their magnitudes, or of complex numbers, over a divisor.
template <class Total, class Real>
struct ScaledSum : Sum<Total> {
  Real divisor;
  Bits<sizeof(Real)> mask;  ///< of the bits of a float that count

  template <class T>
  OPDOCK_GPU Total read(T element) const {
    if constexpr (kIsComplex<T>) {
      return element;
    } else {
      return masked(widen(element), mask);
    }
  }
  OPDOCK_GPU void store(std::int64_t index, Total total) const { this->results.store(index, total / divisor); }
};

struct WrappingProduct {
  using Partial = std::uint64_t;
  using Tensors = TensorOf<std::uint64_t>;
  Tensors results;

  OPDOCK_GPU static Partial identity() { return 1; }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) { return a * b; }
  template <class T>
  OPDOCK_GPU Partial read(T element) const {
    return convert<Partial>(element);
  }
  OPDOCK_GPU void store(std::int64_t index, Partial total) const { results.store(index, total); }
};

/// A zero stays zero when finite factors overflow among themselves. If `Running`, only later factors count so: a
/// running product that has overflowed becomes NaN at a zero, as it does on the CPU.
template <class Total, bool Running>
struct FloatProduct {
  struct Partial {
    Total product;
    std::uint64_t not_finite;  ///< 1 if a factor is
  };
  using Tensors = std::conditional_t<kIsComplex<Total>, AnyOf<Complex<float>, Complex<double>>,
                                     AnyOf<float, double, Float16, BFloat16>>;
  Tensors results;

  OPDOCK_GPU static Partial identity() { return {Total{1}, 0}; }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) {
    const Total product = a.product * b.product;
    const std::uint64_t not_finite = a.not_finite | b.not_finite;
    const bool is_zero = not_finite == 0 && (a.product == Total{0} || (!Running && b.product == Total{0}));
    return {is_zero && product != Total{0} ? Total{0} : product, not_finite};
  }
  template <class T>
  OPDOCK_GPU Partial read(T element) const {
    const auto factor = convert<Total>(element);
    return {factor, factor * Total{0} == Total{0} ? 0U : 1U};
  }
  OPDOCK_GPU void store(std::int64_t index, Partial total) const { results.store(index, total.product); }
};

/// Floats multiply as doubles, in which partial products do not overflow so soon.
template <class T, bool Running>
using ProductOf = std::conditional_t<std::is_integral_v<Wide<T>>, WrappingProduct,
                                     FloatProduct<std::conditional_t<kIsComplex<T>, Complex<double>, double>, Running>>;

/// Counts the elements that are not zero. It reads real ones as their bits.
struct Count {
  using Partial = std::int64_t;
  TensorOf<std::uint64_t> results;
  std::uint64_t mask;   ///< of the bits that make an element nonzero
  std::int64_t quorum;  ///< if not negative, the result is whether there are this many

  OPDOCK_GPU static Partial identity() { return 0; }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) { return a + b; }
  template <class Elements>
  OPDOCK_GPU Partial fold(const Elements& batch) const {
    std::uint32_t count = 0;
    if constexpr (Elements::kWidth == kPackBytes) {
      // Four bytes at once: adding 127 to the low bits of one carries into its top bit unless they are zero.
      using Words = std::array<std::uint32_t, kPackBytes / 4>;
      const auto words = batch.with([&](int group) { return bit_cast<Words>(batch.group(group)); });
      words.each(
          [&](std::uint32_t word, int) { count += (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >> 7 & 0x01010101; });
      return count * 0x01010101 >> 24;
    } else {
      batch.each([&](auto element, int) { count += is_nonzero(element) ? 1 : 0; });
      return count;
    }
  }
  OPDOCK_GPU void store(std::int64_t index, Partial count) const {
    results.store(index, quorum < 0 ? count : Partial{count >= quorum});
  }

 private:
  template <class T>
  OPDOCK_GPU bool is_nonzero(T element) const {
    if constexpr (kIsComplex<T>) {
      return element != T{0};
    } else {
      return (element & static_cast<T>(mask)) != 0;
    }
  }
};

}  // namespace opdock::gpu::folding
