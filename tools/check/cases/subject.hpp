// An op as checks see it: its schema, its samples and its error bound.
#pragma once

#include <opdock/schema.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "cases/sample.hpp"

namespace opdock::cases {

/// The `c` of `c * eps * sum(|terms|)`: a kernel may add 512 terms one after another, each within half an eps.
inline constexpr double kTermsEps = 256;
/// Roundings all fall one way only where terms repeat. Random terms are held to this instead.
inline constexpr double kRandomTermsEps = 16;

/// The allowed error is the sum of these parts, in the precision in which the op computes.
struct Bound {
  bool is_exact() const {
    return ulp == 0 && input_eps == 0 && peak_eps == 0 && product_eps == 0 && log_eps == 0 && pole_eps == 0 &&
           power_eps == 0 && factor_eps == 0 && absolute_eps == 0 && largest_eps == 0 && log_term_eps == 0 &&
           sampling_eps == 0 && argument_eps == 0 && !terms;
  }

  double ulp = 0;            ///< of the result; infinite where the elements are not set
  double input_eps = 0;      ///< times eps * |input|, with the largest operand as the input
  double peak_eps = 0;       ///< times eps * the largest finite |result|
  double product_eps = 0;    ///< times eps * the product of each input's largest finite magnitude
  double log_eps = 0;        ///< times eps * |result * log(result)|, the effect of rounding an exponent
  double pole_eps = 0;       ///< times eps * |result|^2, the effect of rounding a divisor that cancels
  double power_eps = 0;      ///< times float64's eps * |result * exponent * log(input)|, for a power
  double factor_eps = 0;     ///< times eps * |result| * the number of factors of a product
  double absolute_eps = 0;   ///< times eps
  double largest_eps = 0;    ///< times eps * the largest finite magnitude in any input
  double log_term_eps = 0;   ///< times eps * |log(the last operand)|; with `log_eps`, also times |result|
  double sampling_eps = 0;   ///< times (eps + float64's eps * its longest size) * the first input's largest magnitude
  double argument_eps = 0;   ///< times eps * the largest finite magnitude among the `float` arguments
  bool either_zero = false;  ///< 0 and -0 stand for each other, even in an exact result
  bool terms = false;        ///< kTermsEps * eps * the op's result for the magnitudes of its inputs
};

struct Subject {
  /// Throws a ValueError that names the op if its `samples` or `bound` are malformed, or it lacks the samples it needs.
  explicit Subject(const OpdockOp* registered);

  bool is(std::uint32_t flag) const { return (def->flags & flag) != 0; }
  /// The position of the first argument of this type, or -1.
  int find_argument(std::int32_t type) const;
  bool is_random() const { return find_argument(OPDOCK_TYPE_GENERATOR) >= 0; }

  const OpdockOp* op;
  const OpdockOpDef* def;
  std::vector<OpdockArgDef> args;
  std::vector<Sample> samples;     ///< the first is valid, and at least one is timed
  std::vector<int> valid_samples;  ///< the positions of those that are not errors
  Bound bound;
  Bound complex_bound;     ///< for complex results
  bool on_values = false;  ///< it only passes a sparse tensor's values to the dense op, which has cases of its own
};

std::vector<OpdockArgDef> arguments_of(const OpdockOpDef& def);
std::vector<DType> members(DTypeSet set);

inline bool is_outside(const OpdockOpDef& def) {
  return std::string_view(def.name).find("::") != std::string_view::npos;
}

inline bool takes_tensor(const OpdockArgDef& arg) {
  return arg.type == OPDOCK_TYPE_TENSOR || arg.type == OPDOCK_TYPE_OPERAND || arg.type == OPDOCK_TYPE_CONDITION;
}

/// The values that are worth trying for an argument, besides the tensors of the samples.
std::vector<Argument> settings_for(const OpdockArgDef& arg);

}  // namespace opdock::cases
