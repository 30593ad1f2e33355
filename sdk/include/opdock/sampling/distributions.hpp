// From random bits to the values of each distribution. docs/random.md gives these as a format, which users rely on.
//
// One text serves SIMD vectors (sampling/vectors.hpp), single elements (sampling/lanes.hpp) and whole tensors. Bits are
// int32 for T = float, and int64 for double and for integers. Each kind of bits brings three functions:
//
//     to_real(bits)       the nearest float of the same width
//     high_half(bits)     the upper 32 of 64 bits, as a number that is not negative
//     low_product(a, b)   the whole product of the lower 32
//
// Only `log` and `erfinv` may differ between devices. All else is single IEEE operations, none of them fused.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <opdock/formula/coefficients.hpp>
#include <opdock/formula/traits.hpp>
#include <opdock/sampling/bounds.hpp>
#include <type_traits>

namespace opdock::sampling {

/// The bits from which one T is made.
template <class T>
using BitsFor = std::conditional_t<std::is_same_v<T, float>, std::int32_t, std::int64_t>;

template <class V>
struct Pair {
  V first;
  V second;
};

/// Device code cannot read an array of the host's, so each coefficient becomes a constant.
template <const auto& Coefficients, std::size_t Power>
inline constexpr auto kCoefficient = Coefficients[Power];
template <const auto& Coefficients>
inline constexpr std::size_t kDegree = Coefficients.size() - 1;

template <const auto& Coefficients, std::size_t Power = 0, class V>
OPDOCK_LANEWISE V unfused_polynomial(const V& x) {
  constexpr auto kOwn = kCoefficient<Coefficients, Power>;
  if constexpr (Power + 1 == kDegree<Coefficients>) {
    constexpr auto kLeading = kCoefficient<Coefficients, Power + 1>;
    return x * kLeading + kOwn;
  } else {
    return x * unfused_polynomial<Coefficients, Power + 1>(x) + kOwn;
  }
}

/// In [0, 1), from the low 24 or 53 bits.
template <class T, class Bits>
OPDOCK_LANEWISE auto unit(const Bits& bits) {
  constexpr std::int64_t kValues = std::int64_t{1} << std::numeric_limits<T>::digits;
  return to_real(bits & (kValues - 1)) * (T{1} / kValues);
}

template <class V, class T>
OPDOCK_LANEWISE V within(const V& x, T least, T greatest) {
  const V raised = where(x < least, least, x);
  return where(raised > greatest, greatest, raised);
}

/// In [a, b) once it is rounded to `dtype`; or `a` if the two are equal.
template <class T>
class Uniform {
 public:
  Uniform(double a, double b, DType dtype)
      : Uniform(a, b, a == b ? Bounds{.least = a, .greatest = a} : Bounds::half_open(a, b, dtype)) {}

  template <class Bits>
  OPDOCK_LANEWISE auto operator()(const Bits& bits) const {
    return within(unit<T>(bits) * width_ + start_, least_, greatest_);
  }

 private:
  Uniform(double a, double b, Bounds bounds)
      : start_(static_cast<T>(a)),
        width_(static_cast<T>(b - a)),
        least_(static_cast<T>(bounds.least)),
        greatest_(static_cast<T>(bounds.greatest)) {}

  T start_;
  T width_;
  T least_;
  T greatest_;
};

/// The cosine and sine of `turns` in [-1/2, 1/2], which is reduced exactly to an eighth of a turn.
template <class T, class V>
OPDOCK_LANEWISE Pair<V> direction(const V& turns) {
  const V quarters = floor(turns * 4 + 0.5);
  const V rest = (turns * 4 - quarters) * (std::numbers::pi / 2);
  const V square = rest * rest;
  const V cosine = square * unfused_polynomial<formula::coefficients::kCos<T>>(square) + 1;
  const V sine = rest * square * unfused_polynomial<formula::coefficients::kSin<T>>(square) + rest;
  const V along = 1 - abs(quarters);
  const V across = quarters * (along + 1);
  return {along * cosine - across * sine, across * cosine + along * sine};
}

/// Box and Muller's transform, from two draws to two neighbouring values.
template <class T>
class Normal {
 public:
  Normal(double mean, double deviation) : mean_(static_cast<T>(mean)), deviation_(static_cast<T>(deviation)) {}

  template <class Bits>
  OPDOCK_LANEWISE auto operator()(const Bits& for_radius, const Bits& for_angle) const {
    constexpr BitsFor<T> kMost = std::numeric_limits<BitsFor<T>>::max();
    const auto above_zero = (to_real(for_radius & +kMost) + 0.5) * (1 / static_cast<T>(kMost));
    const auto radius = sqrt(log(above_zero) * -2) * deviation_;
    const auto [cosine, sine] = direction<T>(unit<T>(for_angle) - 0.5);
    return Pair<std::remove_const_t<decltype(radius)>>{radius * cosine + mean_, radius * sine + mean_};
  }

 private:
  T mean_;
  T deviation_;
};

/// (a * b + c) / 2^64, with all three read as unsigned.
template <class Bits>
OPDOCK_LANEWISE Bits high_sum(const Bits& a, const Bits& b, const Bits& c) {
  const Bits lowest = low_product(a, b) + (c & 0xFFFFFFFF);
  const Bits middle = low_product(a, high_half(b)) + high_half(lowest) + high_half(c);
  const Bits other_middle = low_product(high_half(a), b) + (middle & 0xFFFFFFFF);
  return low_product(high_half(a), high_half(b)) + high_half(middle) + high_half(other_middle);
}

/// In [0, count).
template <class Bits>
OPDOCK_LANEWISE Bits below(const Bits& count, const Bits& bits) {
  return high_sum(bits, count, bits & 0);
}

/// In [low, high). A draw has at least 32 bits more than the range, so that no value is favoured.
class Integers {
 public:
  Integers(std::int64_t low, std::int64_t high)
      : low_(low),
        count_(static_cast<std::int64_t>(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low))) {}

  /// Whether a value takes two draws, as one number of 128 bits.
  OPDOCK_LANEWISE bool is_wide() const { return static_cast<std::uint64_t>(count_) > std::uint64_t{1} << 32; }

  template <class Bits>
  OPDOCK_LANEWISE Bits operator()(const Bits& bits) const {
    return below<Bits>((bits & 0) + count_, bits) + low_;
  }
  template <class Bits>
  OPDOCK_LANEWISE Bits operator()(const Bits& lower, const Bits& upper) const {
    const Bits count = (lower & 0) + count_;
    return high_sum(upper, count, below(count, lower)) + low_;
  }

 private:
  std::int64_t low_;
  std::int64_t count_;
};

inline constexpr const char* kBadProbability = "'input' must hold probabilities, in [0, 1]";

template <class V>
OPDOCK_LANEWISE auto is_probability(const V& x) {
  return (x >= 0) & (x <= 1);
}

template <class T, class V, class Bits>
OPDOCK_LANEWISE auto bernoulli(const V& probability, const Bits& bits) {
  return where(unit<T>(bits) < probability, T{1}, T{0});
}

/// Every dtype takes 32 bits, and so gets the same mask. Lanes of double take them widened.
template <class T>
class Dropout {
 public:
  explicit Dropout(double p) : p_(static_cast<float>(p)), scale_(static_cast<T>(p < 1 ? 1 / (1 - p) : 0)) {}

  template <class V, class Bits>
  OPDOCK_LANEWISE V operator()(const V& input, const Bits& bits) const {
    return where(unit<float>(bits) < p_, input * 0, input * scale_);
  }

 private:
  T p_;
  T scale_;
};

}  // namespace opdock::sampling
