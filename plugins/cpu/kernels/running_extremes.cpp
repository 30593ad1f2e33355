// `cummax` and `cummin`.
#include <cstdint>
#include <limits>
#include <opdock/args/scans.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "reduce/operations.hpp"
#include "scan/vectors.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// The Scanner of elements of type T, whose positions are integers of the same size.
template <class T, bool Largest>
class RunningExtreme {
  using Position = hwy::MakeSigned<T>;
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;
  /// Before this, new extremes are so common that looking for vectors without one would only mislead the predictor.
  static constexpr std::int64_t kUnsettledSteps = 8 * kLanes;

  /// Of two zeros it keeps the later.
  struct Latest {
    using Lane = T;
    static constexpr T kIdentity = Extreme<T, Largest>::kIdentity;
    static OPDOCK_LANEWISE Vec<T> combine(Vec<T> earlier, Vec<T> later) {
      return Largest ? maximum(later, earlier) : minimum(later, earlier);
    }
  };

  static OPDOCK_LANEWISE Mask<T> replaces(Vec<T> later, Vec<T> earlier) {
    return (Largest ? later >= earlier : later <= earlier) | isnan(later);
  }

  struct Carry {
    Vec<T> value = Latest::kIdentity;
    Vec<Position> position = 0;

    static OPDOCK_LANEWISE Carry of_columns(Carries carries, std::int64_t line) {
      return {load(static_cast<T*>(carries.values) + line), load(static_cast<Position*>(carries.extras) + line)};
    }
    OPDOCK_LANEWISE void keep_for_columns(Carries carries, std::int64_t line) const {
      store(static_cast<T*>(carries.values) + line, value);
      store(static_cast<Position*>(carries.extras) + line, position);
    }

    OPDOCK_LANEWISE void absorb(const Carry& later) {
      position = where(formula::math::mask_for<Position>(replaces(later.value, value)), later.position, position);
      value = Latest::combine(value, later.value);
    }

    OPDOCK_LANEWISE void write(const ScanTile& tile, std::int64_t row, std::int64_t column, auto... left) const {
      if (tile.values.data == nullptr) return;
      store(element_at<T>(tile.values, row, column), value, left...);
      store(element_at<Position>(tile.positions, row, column), position, left...);
    }
  };

  /// `positions` where an element is the extreme so far, and otherwise zero.
  static OPDOCK_LANEWISE Vec<Position> where_new(Vec<T> values, Vec<T> extremes, Vec<Position> positions) {
    return where(formula::math::mask_for<Position>(replaces(values, extremes)), positions, Vec<Position>(0));
  }

  static OPDOCK_LANEWISE void scan_rows_in_vectors(const ScanTile& tile) {
    const RowsInVectors<Position> rows(tile);
    rows.for_each([&](std::int64_t first, auto... left) OPDOCK_INLINED {
      const Vec<T> values = load(element_at<T>(tile.input, 0, first), left...);
      const Vec<T> extremes = rows.template scan<Latest>(values);
      const Carry scanned{extremes, rows.template scan<Max<Position>>(where_new(values, extremes, rows.columns()))};
      scanned.write(tile, 0, first, left...);
    });
  }

  static void along(const ScanTile& given) {
    const ScanTile tile = given;
    if (RowsInVectors<Position>::suit(tile)) {
      scan_rows_in_vectors(tile);
      return;
    }
    auto* const carried = static_cast<T*>(tile.carries.values);
    auto* const carried_positions = static_cast<Position*>(tile.carries.extras);
    const Vec<Position> lanes = hn::Iota(TagOf<Position>(), 0);
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      Carry carry = tile.resumes ? Carry{carried[row], carried_positions[row]} : Carry();
      const auto step = [&](std::int64_t column, auto... left) OPDOCK_INLINED {
        const Vec<T> values = load(element_at<T>(tile.input, row, column), left...);
        const std::int64_t position = tile.position + column;
        if (position >= kUnsettledSteps && !any_lane(replaces(values, carry.value))) {
          return carry.write(tile, row, column, left...);
        }
        const Vec<T> extremes = Latest::combine(carry.value, scan_lanes<Latest>(values));
        const Vec<Position> latest = scan_lanes<Max<Position>>(where_new(values, extremes, lanes + position));
        const Carry scanned{extremes, maximum(latest, carry.position)};
        scanned.write(tile, row, column, left...);
        carry = {last_element_everywhere<Latest>(scanned.value),
                 last_element_everywhere<Max<Position>>(scanned.position)};
      };
      for (std::int64_t column = 0; column + kLanes <= tile.columns; column += kLanes) step(column);
      step_over_tail<T>(tile, row, step);
      if (!tile.continues) continue;
      carried[row] = first_lane(carry.value);
      carried_positions[row] = first_lane(carry.position);
    }
  }

  static void across(const ScanTile& given) {
    const ScanTile tile = given;
    for_each_band<T>(tile, [&](const Band& band, std::int64_t column, auto... left) OPDOCK_INLINED {
      Carry carry = band.resumes ? Carry::of_columns(tile.carries, column) : Carry();
      Vec<Position> position = band.position;
      for (std::int64_t row = band.begin; row < band.end; ++row, position += 1) {
        carry.absorb({load(element_at<T>(tile.input, row, column), left...), position});
        carry.write(tile, row, column, left...);
      }
      carry.keep_for_columns(tile.carries, column);
    });
  }

  static void merge(Carries carries, Carries later, std::int64_t lines) {
    for (std::int64_t line = 0; line < lines; line += kLanes) {
      Carry carry = Carry::of_columns(carries, line);
      carry.absorb(Carry::of_columns(later, line));
      carry.keep_for_columns(carries, line);
    }
  }

 public:
  static constexpr Scanner kScanner{.element = dtype_of<T>,
                                    .position = dtype_of<Position>,
                                    .carry_bytes = sizeof(T),
                                    .cost = 12,
                                    .along = along,
                                    .across = across,
                                    .merge = merge,
                                    .copy = copy_tile};
};

/// Lanes of 32 bits serve wherever they hold both the elements and their positions.
template <class Args, bool Largest, class Narrow, class Wide>
void running_extreme(const Args& args, const Tensor& values, const Tensor& indices) {
  const bool fits =
      size_of(args.input.dtype()) <= 4 && args.input.size(args.dim) < std::numeric_limits<std::int32_t>::max();
  scan(fits ? RunningExtreme<Narrow, Largest>::kScanner : RunningExtreme<Wide, Largest>::kScanner, args.input, args.dim,
       values, indices);
}

template <class Args, bool Largest>
void add_kernels(Registrar& registrar) {
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<running_extreme<Args, Largest, float, double>>(dtypes::floating, options);
  registrar.add_kernel<running_extreme<Args, Largest, std::int32_t, std::int64_t>>(DType::boolean | dtypes::integer,
                                                                                   options);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  opdock::cpu::add_kernels<opdock::args::cummax, true>(registrar);
  opdock::cpu::add_kernels<opdock::args::cummin, false>(registrar);
}
