// Means and centred variances.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "reduce/sweeps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Of some elements. Their mean is `centre + residue`: the residue is what rounding kept from the centre.
struct alignas(16) MomentsPartial {
  double centre;
  double variance;
  double residue;
  double count;
};

/// Of each line of a leaf. A residue is found only where it counts, because the elements lie closer to each other
/// than to zero.
template <class Lane>
struct LeafMoments {
  static constexpr std::int64_t kMostLines = kGroupBytes / sizeof(MomentsPartial);

  std::array<Lane, kMostLines> centre;
  std::array<Lane, kMostLines> residue;
  std::array<Lane, kMostLines> variance;

  /// The leaf's elements are of type T.
  template <class Sweep, class T>
  static LeafMoments of(const Leaf& leaf) {
    LeafMoments moments;
    auto& [centre, residue, variance] = moments;
    const std::int64_t lines = Sweep::count(leaf);
    const auto length = static_cast<Lane>(Sweep::length(leaf));
    const Lane share = 1 / length;
    Sweep::template fold<Add<Lane>, T>(leaf, centre.data());
    for (std::int64_t line = 0; line < lines; ++line) centre[line] *= share;
    Sweep::template fold_against<Add<Lane>, T>(leaf, centre.data(), variance.data(),
                                               [](Vec<Lane> values, Vec<Lane> from)
                                                   OPDOCK_INLINED { return (values - from) * (values - from); });

    const auto is_far = [&](std::int64_t line) { return centre[line] * centre[line] > variance[line] * share; };
    int far_lines = 0;
    for (std::int64_t line = 0; line < lines; ++line) far_lines += is_far(line);
    if (far_lines == 0) {
      std::fill_n(residue.begin(), lines, Lane{0});
      for (std::int64_t line = 0; line < lines; ++line) variance[line] *= share;
      return moments;
    }
    Sweep::template fold_against<Add<Lane>, T>(leaf, centre.data(), residue.data(),
                                               [](Vec<Lane> values, Vec<Lane> from)
                                                   OPDOCK_INLINED { return values - from; });
    for_each_vector<Lane>(lines, [&](std::int64_t line, auto... left) OPDOCK_INLINED {
      const Vec<Lane> from = load(&centre[line], left...);
      const Vec<Lane> squares = load(&variance[line], left...);
      const Vec<Lane> gaps = where(from * from > squares * share, load(&residue[line], left...), Vec<Lane>(0));
      store(&residue[line], gaps / length, left...);
      store(&variance[line], at_least(squares - gaps * (gaps / length), 0) * share, left...);
    });
    return moments;
  }
};

/// Reducers whose partial is a MomentsPartial.
template <class T>
class Moments {
  template <class Lane>
  static void write(const LeafMoments<Lane>& moments, std::int64_t lines, std::int64_t length, void* partials) {
    for (std::int64_t line = 0; line < lines; ++line) {
      static_cast<MomentsPartial*>(partials)[line] = {.centre = moments.centre[line],
                                                      .variance = moments.variance[line],
                                                      .residue = moments.residue[line],
                                                      .count = static_cast<double>(length)};
    }
  }

  /// A leaf of floats whose squares may have overflowed or vanished is measured again in double.
  template <class Sweep>
  static void measure(const Leaf& leaf, void* partials) {
    const std::int64_t lines = Sweep::count(leaf);
    const auto moments = LeafMoments<T>::template of<Sweep, T>(leaf);
    if constexpr (std::is_same_v<T, float>) {
      const auto is_doubtful = [](Vec<T> variance) OPDOCK_INLINED {
        return ~((variance > 0x1p-100) & (variance <= std::numeric_limits<T>::max()));
      };
      if (holds_for_any(moments.variance.data(), lines, is_doubtful)) {
        return write(LeafMoments<double>::of<Sweep, T>(leaf), lines, Sweep::length(leaf), partials);
      }
    }
    write(moments, lines, Sweep::length(leaf), partials);
  }

  static void merge(void* partials, const void* later, std::int64_t count, const void* /*settings*/) {
    for (std::int64_t index = 0; index < count; ++index) {
      MomentsPartial& a = static_cast<MomentsPartial*>(partials)[index];
      const MomentsPartial& b = static_cast<const MomentsPartial*>(later)[index];
      const double share = b.count / (a.count + b.count);
      const double gap = (b.centre - a.centre) + (b.residue - a.residue);
      a.variance = (a.variance + gap * gap * share) * (1 - share) + b.variance * share;
      a.residue += gap * share;
      a.count += b.count;
    }
  }

  static void add_residues(void* partials, std::int64_t count, std::int64_t /*reduced_count*/,
                           const void* /*settings*/) {
    for (MomentsPartial& each : std::span(static_cast<MomentsPartial*>(partials), count)) each.centre += each.residue;
  }

 public:
  static constexpr Reducer finished_by(decltype(Reducer::finish) finish, DType output) {
    return {.input = dtype_of<T>,
            .output = output,
            .partial_bytes = sizeof(MomentsPartial),
            .cost = 3,
            .ordered = false,
            .along = measure<Rows>,
            .across = measure<Columns>,
            .merge = merge,
            .finish = finish,
            .copy = copy_tile};
  }

  /// Its results are a mean and a variance, stored as a complex128 is.
  static constexpr Reducer mean_and_variance() { return finished_by(add_residues, DType::complex128); }
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
