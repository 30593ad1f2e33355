// The folds behind variances, norms and sums of exponentials. `Real` is float or double.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "reduce/any_of.hpp"
#include "reduce/batch.hpp"

namespace opdock::gpu::folding {

template <class Real>
inline constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

/// The mean is `pivot + residue`. The pivot lies among the elements, so that a large mean costs no precision.
template <class Real>
struct alignas(16) Moments {
  Real pivot;
  Real residue;
  Real squares;  ///< the sum of the squared distances from the mean
  Real count;
};

template <class Real>
struct Variance {
  using Partial = Moments<Real>;
  TensorOf<Real> results;
  Real divisor;
  bool takes_root;

  OPDOCK_GPU static Partial identity() { return {0, 0, 0, 0}; }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const Real gap = (b.pivot - a.pivot) + (b.residue - a.residue);
    const Real shift = gap * (b.count / (a.count + b.count));
    // The pivot follows the mean. Left at an outlier, it would round every later merge to that one's precision.
    const Real residue = a.residue + shift;
    const Real pivot = std::isfinite(residue) ? a.pivot + residue : a.pivot;
    return {pivot, residue - (pivot - a.pivot), std::fma(gap, shift * a.count, a.squares + b.squares),
            a.count + b.count};
  }

  template <class Elements>
  OPDOCK_GPU Partial fold(const Elements& batch) const {
    Partial partial{widen(batch.front()), 0, 0, static_cast<Real>(batch.size())};
    batch.each([&](auto element, int) { partial.residue += widen(element) - partial.pivot; });
    partial.residue /= partial.count;
    batch.each([&](auto element, int) {
      const Real distance = widen(element) - partial.pivot - partial.residue;
      partial.squares = std::fma(distance, distance, partial.squares);
    });
    return partial;
  }

  OPDOCK_GPU void store(std::int64_t index, Partial partial) const {
    const Real variance = partial.squares / divisor;
    results.store(index, takes_root ? std::sqrt(variance) : variance);
  }
};

/// The sum of the exponentials is `sum * exp(peak)`. The peak passes over NaN, and the sum keeps it.
template <class Real>
struct alignas(2 * sizeof(Real)) Exponentials {
  Real peak;
  Real sum;
};

template <class Real>
struct LogSumExp {
  using Partial = Exponentials<Real>;
  TensorOf<Real> results;

  OPDOCK_GPU static Partial identity() { return {-kInfinity<Real>, 0}; }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) {
    const Real weight = a.peak == b.peak ? 1 : std::exp(-std::abs(a.peak - b.peak));
    return a.peak < b.peak ? Partial{b.peak, std::fma(a.sum, weight, b.sum)}
                           : Partial{a.peak, std::fma(b.sum, weight, a.sum)};
  }

  template <class Elements>
  OPDOCK_GPU static Partial fold(const Elements& batch) {
    Partial partial = identity();
    batch.each([&](auto element, int) { partial.peak = std::fmax(partial.peak, widen(element)); });
    const Real shift = std::abs(partial.peak) == kInfinity<Real> ? 0 : partial.peak;
    batch.each([&](auto element, int) { partial.sum += std::exp(widen(element) - shift); });
    return partial;
  }

  OPDOCK_GPU void store(std::int64_t index, Partial partial) const {
    results.store(index, partial.peak + std::log(partial.sum));
  }
};

/// The norm for any `power` of moderate size, through logarithms, which cannot overflow.
template <class Real>
struct PowerNorm : LogSumExp<Real> {
  static constexpr int kDepth = 4;
  Real power;

  template <class Elements>
  OPDOCK_GPU Exponentials<Real> fold(const Elements& batch) const {
    std::array<Real, 1> logarithms[Elements::kDepth]{};
    batch.each([&](auto element, int index) { logarithms[index] = {power * std::log(std::abs(widen(element)))}; });
    return LogSumExp<Real>::fold(batch.with([&](int group) { return logarithms[group]; }));
  }

  OPDOCK_GPU void store(std::int64_t index, Exponentials<Real> partial) const {
    this->results.store(index, std::exp((partial.peak + std::log(partial.sum)) / power));
  }
};

/// Sums the squares at three scales, of which one has neither overflowed nor underflowed.
template <class Real>
struct EuclideanNorm {
  struct Partial {
    Real enlarged;
    Real plain;
    Real shrunk;
  };
  static constexpr Real kScale = sizeof(Real) == 4 ? 0x1p100 : 0x1p600;
  /// From here on, whatever a plain sum has lost to underflow is below its rounding.
  static constexpr Real kSmallestPlain = sizeof(Real) == 4 ? 0x1p-80 : 0x1p-900;
  TensorOf<Real> results;

  OPDOCK_GPU static Partial identity() { return {0, 0, 0}; }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) {
    return {a.enlarged + b.enlarged, a.plain + b.plain, a.shrunk + b.shrunk};
  }

  template <class Elements>
  OPDOCK_GPU Partial fold(const Elements& batch) const {
    Partial sums = identity();
    batch.each([&](auto element, int) {
      const Real value = widen(element);
      sums = {std::fma(value * kScale, value * kScale, sums.enlarged), std::fma(value, value, sums.plain),
              std::fma(value * (1 / kScale), value * (1 / kScale), sums.shrunk)};
    });
    return sums;
  }

  OPDOCK_GPU void store(std::int64_t index, Partial sums) const {
    Real norm = std::sqrt(sums.plain);
    if (sums.plain < kSmallestPlain) norm = std::sqrt(sums.enlarged) * (1 / kScale);
    if (sums.plain == kInfinity<Real>) norm = std::sqrt(sums.shrunk) * kScale;
    results.store(index, norm);
  }
};

}  // namespace opdock::gpu::folding
