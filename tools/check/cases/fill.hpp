// The values in the tensors of a case.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <vector>

#include "cases/random.hpp"
#include "cases/sample.hpp"

namespace opdock::cases {

enum class Values : std::uint8_t {
  ordinary,   ///< small, of both signs, with some ties
  wide,       ///< of every magnitude that the dtype has
  special,    ///< the special values in turn: NaN, infinities, zeros, extremes and the edges of domains
  sprinkled,  ///< ordinary, with here and there a NaN, an infinity, a zero or an integer extreme
};

/// How many special values a dtype has.
inline constexpr std::int64_t kSpecialCount = 24;

struct Filling {
  /// Takes over what `pattern` says of the values.
  void follow(const TensorPattern& pattern, const Symbols& symbols);
  bool is_constrained() const { return !range.empty() || density < 1 || sorted || invertible; }

  Values values = Values::ordinary;
  std::int64_t period = 1;            ///< how often each special value repeats, so that operands meet in every pair
  bool no_zero = false;               ///< for an integer divisor
  std::vector<std::int64_t> range{};  ///< if not empty, values are uniform in [first, second) instead
  bool distinct = false;              ///< see TensorPattern
  double density = 1;
  bool sorted = false;
  bool invertible = false;
};

void fill(const Tensor& tensor, const Filling& filling, Random& random);

}  // namespace opdock::cases
