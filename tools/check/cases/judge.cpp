#include "cases/judge.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <opdock/limits.hpp>
#include <vector>

#include "cases/describe.hpp"
#include "cases/elements.hpp"

namespace opdock::cases {
namespace {

bool is_finite(Complex number) { return std::isfinite(number.real()) && std::isfinite(number.imag()); }
double magnitude(Complex number) { return number.imag() == 0 ? std::abs(number.real()) : std::abs(number); }

/// NaN is the same as NaN, and 0 is not the same as -0.
bool same(double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b); }

double largest_finite(const Tensor& tensor) {
  double peak = 0;
  Cursor cursor(tensor);
  for (std::int64_t index = 0; index < tensor.numel(); ++index, cursor.advance()) {
    const auto value = cursor.get().to<Complex>();
    if (is_finite(value)) peak = std::max(peak, magnitude(value));
  }
  return peak;
}

/// A partial product that has left float64's range stays infinite or zero, where one in another order does not.
bool at_same_limit(Complex actual, Complex expected) {
  if (!is_finite(expected)) return is_finite(actual) && magnitude(actual) > 0x1p960;
  if (std::isinf(actual.real()) || std::isinf(actual.imag())) return magnitude(expected) > 0x1p960;
  return magnitude(expected) < 0x1p-960 && magnitude(actual) < 0x1p-960;
}

bool is_complex(const Case& judged, const Reference& reference) {
  bool any = category(reference.dtype) == Category::complex;
  for_each_tensor(judged.originals, [&](const Tensor& tensor, std::size_t /*position*/) {
    any |= category(tensor.dtype()) == Category::complex;
  });
  return any;
}

/// Walks the result and all that it is compared with in step.
class Judge {
 public:
  Judge(const Case& judged, const Tensor& actual, const Reference& reference)
      : case_(judged),
        bound_(is_complex(judged, reference) ? judged.subject->complex_bound : judged.subject->bound),
        result_dtype_(reference.dtype),
        stored_dtype_(actual.dtype()),
        shape_(actual.shape()),
        eps_(limits_of(widened(reference.dtype)).epsilon),
        slack_(reference.slack),
        least_normal_(real_part(reference.dtype) == DType::float64 ? 0x1p-1022 : 0x1p-126),
        peak_(bound_.peak_eps > 0 ? largest_finite(reference.values) : 0) {
    cursors_.reserve(OPDOCK_MAX_ARGS + 5);
    actual_ = follow(actual);
    expected_ = follow(reference.values);
    terms_ = follow(reference.terms);
    peer_ = follow(reference.peer);
    excused_ = follow(reference.excused);
    const bool elementwise = judged.subject->is(OPDOCK_OP_ELEMENTWISE);
    for_each_tensor(judged.originals, [&](const Tensor& tensor, std::size_t position) {
      if (tensor.is_sparse()) {
        if (bound_.product_eps > 0) product_of_peaks_ *= largest_finite(tensor.values());
        return;
      }
      const bool is_first = position == 0 && std::holds_alternative<Tensor>(judged.originals[0]);
      if (elementwise || (is_first && tensor.shape() == actual.shape())) inputs_[position] = follow(tensor);
      if (bound_.product_eps > 0) product_of_peaks_ *= largest_finite(tensor);
      if (bound_.sampling_eps > 0 && position == 0 && tensor.ndim() > 0) {
        const auto longest = static_cast<double>(std::ranges::max(tensor.shape()));
        size_of_sampled_ = largest_finite(tensor) * (1 + longest * 0x1p-52 / eps_);
      }
      if (bound_.largest_eps > 0 && category(tensor.dtype()) >= Category::floating) {
        largest_of_inputs_ = std::max(largest_of_inputs_, largest_finite(tensor));
      }
      if (std::ranges::count(tensor.strides(), 0) > 0) terms_eps_ = kTermsEps;
    });
  }

  std::optional<std::string> run() {
    const std::int64_t count = count_elements(shape_);
    std::int64_t wrong = 0;
    std::string first;
    for (std::int64_t index = 0; index < count; ++index) {
      if (!is_right() && wrong++ == 0) first = describe_element();
      for (Cursor& cursor : cursors_) cursor.advance();
    }
    if (wrong == 0) return std::nullopt;
    return to_text(wrong, " of ", count, " elements are wrong; ", first);
  }

 private:
  const Cursor* follow(const Tensor& tensor) {
    return tensor.defined() ? &cursors_.emplace_back(tensor, shape_) : nullptr;
  }

  bool is_right() const {
    const Scalar actual = actual_->get();
    const bool right = actual.category() < Category::floating
                           ? actual.as.integer == expected_->get().as.integer
                           : is_near(actual.to<Complex>(), expected_->get().to<Complex>());
    if (right || (excused_ != nullptr && excused_->get().to<bool>())) return true;
    return peer_ != nullptr && is_same(actual.to<Complex>(), peer_->get().to<Complex>());
  }

  double stored(double number) const { return round_to(stored_dtype_, round_to(result_dtype_, number)); }

  bool is_same(Complex actual, Complex expected) const {
    return same(actual.real(), stored(expected.real())) && same(actual.imag(), stored(expected.imag()));
  }

  /// Whether `actual` is the rounding of a number within the bound.
  bool is_near(Complex actual, Complex expected) const {
    if (is_same(actual, expected) || (bound_.either_zero && actual == 0.0 && expected == 0.0)) return true;
    if (bound_.is_exact() || category(result_dtype_) < Category::floating) return false;
    const bool complex = category(result_dtype_) == Category::complex;
    if (bound_.factor_eps > 0 && at_same_limit(actual, expected)) return true;
    // A complex infinity is one point, however its parts spell it.
    if (!is_finite(expected)) return complex && !is_finite(actual);
    const bool zero_has_sign = !complex && case_.subject->is(OPDOCK_OP_ELEMENTWISE) && bound_.input_eps == 0;
    if (zero_has_sign && expected == 0.0 && actual == 0.0) return false;
    const double allowed = allowed_error(expected);
    const auto within = [&](double part, double centre) {
      return stored(centre - allowed) <= part && part <= stored(centre + allowed);
    };
    return within(actual.real(), expected.real()) && within(actual.imag(), expected.imag());
  }

  double allowed_error(Complex expected) const {
    const double size = magnitude(expected);
    double in_eps = bound_.ulp * std::ldexp(1.0, std::ilogb(std::max(size, least_normal_))) + bound_.peak_eps * peak_;
    in_eps += bound_.product_eps * product_of_peaks_ + bound_.largest_eps * largest_of_inputs_;
    in_eps += bound_.absolute_eps + (bound_.factor_eps > 0 ? bound_.factor_eps * size * count_factors() : 0);
    if (bound_.log_eps > 0 && size > 0) in_eps += bound_.log_eps * size * std::abs(std::log(expected));
    if (bound_.argument_eps > 0) in_eps += bound_.argument_eps * largest_argument();
    in_eps += bound_.sampling_eps * size_of_sampled_;
    if (bound_.log_term_eps > 0) in_eps += bound_.log_term_eps * size_of_log_term() * (bound_.log_eps > 0 ? size : 1);
    if (bound_.pole_eps > 0) in_eps += bound_.pole_eps * size * size;
    if (bound_.power_eps > 0 && size > 0) in_eps += bound_.power_eps * 0x1p-52 / eps_ * size * size_of_exponent();
    if (terms_ != nullptr) in_eps += terms_eps_ * magnitude(terms_->get().to<Complex>());
    return slack_ * (eps_ * in_eps + (bound_.input_eps > 0 ? eps_ * bound_.input_eps * largest_input() : 0));
  }

  /// A running product has the input's shape, and at most its longest size in factors.
  double count_factors() const {
    const auto& input = std::get<Tensor>(case_.originals[0]);
    const bool runs = input.shape() == shape_ && input.ndim() > 0;
    return static_cast<double>(runs ? std::ranges::max(shape_) : input.numel() / count_elements(shape_));
  }

  /// That of the natural exponent of a power of the first two operands, or 0 if it is not finite.
  double size_of_exponent() const {
    const auto base = operand_at(0);
    const auto exponent = operand_at(1);
    const Complex natural = base && exponent ? exponent->to<Complex>() * std::log(base->to<Complex>()) : 0;
    return is_finite(natural) ? std::abs(natural) : 0;
  }

  /// That of the logarithm of the last argument, or 0 if it is not finite.
  double size_of_log_term() const {
    const auto operand = operand_at(case_.originals.size() - 1);
    const double logarithm = operand ? std::log(operand->to<double>()) : 0;
    return std::isfinite(logarithm) ? std::abs(logarithm) : 0;
  }

  double largest_argument() const {
    double largest = 0;
    for (std::size_t position = 0; position < case_.originals.size(); ++position) {
      const auto* number = std::get_if<Scalar>(&case_.originals[position]);
      if (number == nullptr || case_.subject->args[position].type != OPDOCK_TYPE_FLOAT) continue;
      if (std::isfinite(number->to<double>())) largest = std::max(largest, std::abs(number->to<double>()));
    }
    return largest;
  }

  double largest_input() const {
    double largest = 0;
    for (std::size_t position = 0; position < case_.originals.size(); ++position) {
      const auto operand = operand_at(position);
      if (!operand || !is_finite(operand->to<Complex>())) continue;
      largest = std::max(largest, magnitude(operand->to<Complex>()));
    }
    return largest;
  }

  std::optional<Scalar> operand_at(std::size_t position) const {
    if (inputs_[position] != nullptr) return inputs_[position]->get();
    const auto* number = std::get_if<Scalar>(&case_.originals[position]);
    return number != nullptr && takes_tensor(case_.subject->args[position]) ? std::optional(*number) : std::nullopt;
  }

  std::string describe_element() const {
    std::string text = to_text("at ", actual_->index());
    for (std::size_t position = 0; position < case_.originals.size(); ++position) {
      const auto operand = operand_at(position);
      if (operand) text += to_text(" ", case_.subject->args[position].name, "=", describe(*operand));
    }
    const auto expected = expected_->get().to<Complex>();
    text += to_text(" got ", describe(actual_->get()), ", expected ", describe(expected_->get()));
    const bool rounded = !bound_.is_exact() && category(result_dtype_) >= Category::floating && is_finite(expected);
    return rounded ? to_text(text, " within ", static_cast<float>(allowed_error(expected))) : text;
  }

  const Case& case_;
  const Bound& bound_;
  DType result_dtype_;
  DType stored_dtype_;
  IntSpan shape_;
  double eps_;
  double slack_;
  double least_normal_;
  double peak_;
  double product_of_peaks_ = 1;
  double largest_of_inputs_ = 0;
  double size_of_sampled_ = 0;
  double terms_eps_ = kRandomTermsEps;
  std::vector<Cursor> cursors_;
  const Cursor* actual_;
  const Cursor* expected_;
  const Cursor* terms_;
  const Cursor* peer_;
  const Cursor* excused_;
  std::array<const Cursor*, OPDOCK_MAX_ARGS> inputs_{};
};

}  // namespace

std::optional<std::string> judge(const Case& judged, const Tensor& actual, const Reference& reference) {
  if (std::isinf(judged.subject->bound.ulp)) return std::nullopt;
  return Judge(judged, actual, reference).run();
}

}  // namespace opdock::cases
