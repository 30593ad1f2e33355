// Measures the error of results, and holds it against the op's bound.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

#include "references.hpp"
#include "subjects.hpp"

namespace opdock::testing {

struct Bound {
  double ulp;
  double input_eps;
  double absolute_eps;
  double log_eps;
  double log_term_eps;
};

inline Bound bound_of(const Subject& subject) {
  const auto stated = nlohmann::json::parse(subject.def().checking).value("bound", nlohmann::json::object());
  return {stated.value("ulp", 4.0), stated.value("input_eps", 0.0), stated.value("absolute_eps", 0.0),
          stated.value("log_eps", 0.0), stated.value("log_term_eps", 0.0)};
}

/// The error beyond `slack`, in ulp of T. It is infinite for a wrong NaN or, with no slack, a wrong sign of zero.
template <class T, class Exact>
double ulp_error(T actual, Exact exact, Exact slack) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(actual) || std::isnan(exact)) return std::isnan(actual) && std::isnan(exact) ? 0 : HUGE_VAL;
  if (exact == 0 && actual == 0) return slack > 0 || std::signbit(actual) == std::signbit(exact) ? 0 : HUGE_VAL;
  if (std::isinf(static_cast<T>(exact)) && actual == static_cast<T>(exact)) return 0;
  if (std::isinf(exact)) return HUGE_VAL;
  // An infinity counts as the step after the largest value.
  const Exact value = std::isinf(actual) ? std::copysign(std::ldexp(Exact{1}, Limits::max_exponent), actual) : actual;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(
      std::ldexp(std::max<Exact>(std::abs(value - exact) - slack, 0), Limits::digits - 1 - exponent));
}

/// Keeps the worst error of one op in one dtype.
template <class T>
class Judge {
 public:
  explicit Judge(const Subject& subject) : bound_(bound_of(subject)), arity_(subject.arity()) {
    if (references().contains(subject.name)) reference_ = references().at(subject.name);
  }

  bool has_reference() const { return reference_ != nullptr; }
  double worst() const { return worst_; }
  bool passed() const { return worst_ <= bound_.ulp; }
  std::string verdict() const { return fmt::format("{:.2f}{}", worst_, passed() ? "" : " FAILS " + worst_case_); }

  double slack(T largest_operand) const {
    const double size = std::max(std::abs(largest_operand), std::numeric_limits<T>::min());
    return bound_.input_eps == 0 ? 0 : bound_.input_eps * std::numeric_limits<T>::epsilon() * size;
  }

  void merge(const Judge& other) {
    if (other.worst_ > worst_) *this = other;
  }

  /// `in_double`, the op's own result in float64, stands in where there is no reference.
  void weigh(std::array<T, 3> operands, T actual, double in_double) {
    const auto rounded = [](Wide value) -> Wide { return static_cast<T>(value); };
    const Point point{operands[0], operands[1], operands[2], rounded, std::numeric_limits<T>::max()};
    const Wide exact = reference_ ? reference_(point) : in_double;
    const T largest = std::ranges::max(operands, {}, [](T operand) { return std::abs(operand); });
    const double error =
        ulp_error<T, Wide>(actual, exact, slack(largest) + slack_of_logs(exact, operands.at(arity_ - 1)));
    if (error <= worst_) return;
    worst_ = error;
    worst_case_ = fmt::format("at {}: {} for {}", operands, actual, static_cast<T>(exact));
  }

 private:
  Wide slack_of_logs(Wide exact, Wide last_operand) const {
    const auto log_size = [](Wide x) { return x > 0 && std::isfinite(x) ? std::abs(std::log(x)) : 0; };
    const Wide term = bound_.log_term_eps > 0 ? bound_.log_term_eps * log_size(last_operand) : 0;
    const Wide in_eps = bound_.log_eps > 0 ? (bound_.log_eps * log_size(exact) + term) * std::abs(exact) : term;
    return (bound_.absolute_eps + in_eps) * std::numeric_limits<T>::epsilon();
  }

  Bound bound_;
  std::size_t arity_;
  Reference reference_ = nullptr;
  double worst_ = 0;
  std::string worst_case_;
};

}  // namespace opdock::testing
