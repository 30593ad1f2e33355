// The diagonals that `tril`, `triu` and `matrix_band_part` keep, for the kernels of any device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/diagonals.hpp>

namespace opdock {

/// An element is kept if `column - row` is from `lowest` to `highest`. Neither is outside [-rows, columns].
struct Band {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t lowest;
  std::int64_t highest;

  static Band between(const Tensor& input, std::int64_t lowest, std::int64_t highest) {
    const std::int64_t rows = input.shape().end()[-2];
    const std::int64_t columns = input.shape().back();
    return {rows, columns, std::clamp(lowest, -rows, columns), std::clamp(highest, -rows, columns)};
  }

  Band transposed() const { return {columns, rows, -highest, -lowest}; }

  /// The columns of a row that are kept.
  std::int64_t begin(std::int64_t row) const { return std::clamp<std::int64_t>(row + lowest, 0, columns); }
  std::int64_t end(std::int64_t row) const { return std::clamp<std::int64_t>(row + highest + 1, 0, columns); }
};

inline Band band_of(const args::tril& args) { return Band::between(args.input, INT64_MIN, args.diagonal); }
inline Band band_of(const args::tril_& args) { return Band::between(args.input, INT64_MIN, args.diagonal); }
inline Band band_of(const args::triu& args) { return Band::between(args.input, args.diagonal, INT64_MAX); }
inline Band band_of(const args::triu_& args) { return Band::between(args.input, args.diagonal, INT64_MAX); }
inline Band band_of(const args::matrix_band_part& args) {
  return Band::between(args.input, args.lower < 0 ? INT64_MIN : -args.lower, args.upper < 0 ? INT64_MAX : args.upper);
}

}  // namespace opdock
