#include "checker/verdict.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <opdock/limits.hpp>
#include <thread>

#include "cases/elements.hpp"

namespace opdock::checker {
namespace {

using cases::Complex;
using cases::Cursor;

/// One element of a result, with the operands at its place where the op has such.
struct Place {
  const Cursor& actual;
  Scalar expected;
  std::vector<Scalar> operands;
};

bool is_finite(const Scalar& number) { return std::isfinite(std::abs(number.to<Complex>())); }

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool fits(double number, DType integer) {
  const Limits limits = limits_of(integer);
  return std::trunc(number) >= limits.lowest.to<double>() && std::trunc(number) < limits.highest.to<double>() + 1;
}

/// Where the numerical contract leaves a result open; see docs/pytorch-differences.md.
bool is_unspecified(std::string_view op, DType dtype, const Place& place) {
  const Category kind = category(dtype);
  if (kind == Category::floating && is_among(op, {"maximum", "minimum", "clamp", "relu", "amax"})) {
    return place.expected.to<double>() == 0 && place.actual.get().to<double>() == 0;
  }
  if (kind == Category::complex && is_among(op, {"exp2", "expm1", "sinc", "sigmoid", "pow"})) {
    if (!std::ranges::all_of(place.operands, is_finite)) return true;
    return op == "pow" &&
           std::abs((place.operands[1].to<Complex>() * std::log(place.operands[0].to<Complex>())).imag()) > 0x1p24;
  }
  if (kind == Category::floating && op == "div.rounded") {
    // The quotient may be rounded onto a whole number before it is cut off.
    const double quotient =
        cases::round_to(widened(dtype), place.operands[0].to<double>() / place.operands[1].to<double>());
    return quotient == std::trunc(quotient) && place.actual.get().to<double>() == cases::round_to(dtype, quotient);
  }
  if (op == "linspace") return !std::ranges::all_of(place.operands, is_finite);
  if (op == "copy_" && kind == Category::integer && place.operands[1].category() >= Category::floating) {
    return !fits(place.operands[1].to<double>(), dtype);
  }
  return false;
}

/// Marks the elements that are unspecified, or for which `is_marked(place)` holds.
template <class Predicate>
Tensor excuses(const cases::Case& judged, const Tensor& actual, const cases::Reference& reference,
               Predicate is_marked) {
  Tensor mask = Tensor::allocate(actual.shape(), DType::boolean);
  std::vector<Cursor> cursors{Cursor(actual), Cursor(reference.values)};
  cursors.reserve(OPDOCK_MAX_ARGS + 2);
  Place place{.actual = cursors[0], .expected = 0, .operands = {}};
  std::vector<std::size_t> moving;
  const bool aligned = judged.subject->is(OPDOCK_OP_ELEMENTWISE) || judged.subject->def->name == std::string("copy_");
  for (const cases::Argument& argument : judged.originals) {
    if (const auto* number = std::get_if<Scalar>(&argument)) place.operands.push_back(*number);
    if (const auto* tensor = std::get_if<Tensor>(&argument); tensor != nullptr && aligned) {
      cursors.emplace_back(*tensor, actual.shape());
      moving.push_back(place.operands.size());
      place.operands.emplace_back(0);
    }
  }
  for (std::int64_t index = 0; index < actual.numel(); ++index) {
    place.expected = cursors[1].get();
    for (std::size_t each = 0; each < moving.size(); ++each) place.operands[moving[each]] = cursors[each + 2].get();
    mask.data<bool>()[index] = is_unspecified(judged.subject->def->name, reference.dtype, place) || is_marked(place);
    for (Cursor& cursor : cursors) cursor.advance();
  }
  return mask;
}

std::optional<Fault> find_wrong_element(const cases::Case& judged, const Tensor& actual, cases::Reference reference) {
  if (actual.dtype() != reference.dtype && category(reference.dtype) < Category::floating) {
    reference = {.values = cases::converted(reference.values, actual.dtype()), .dtype = actual.dtype()};
  }
  if (!cases::judge(judged, actual, reference)) return std::nullopt;

  const auto judge_all_but = [&](auto is_marked) {
    reference.excused = excuses(judged, actual, reference, is_marked);
    return cases::judge(judged, actual, reference);
  };
  const std::optional<std::string> complaint = judge_all_but([](const Place&) { return false; });
  if (!complaint) return std::nullopt;
  const auto is_untouched = [&](const Place& place) {
    return std::ranges::all_of(std::span(place.actual.address(), size_of(actual.dtype())),
                               [](std::byte byte) { return byte == std::byte{cases::kGuardPattern}; });
  };
  if (!judge_all_but(is_untouched)) return Fault(faults::kUnwritten, *complaint);
  const auto wants_nan = [](const Place& place) { return std::isnan(place.expected.to<double>()); };
  return Fault(judge_all_but(wants_nan) ? faults::kWrongValue : faults::kLostNan, *complaint);
}

}  // namespace

std::optional<Fault> find_stray_write(const cases::Case& judged) {
  const std::optional<std::string> complaint = judged.find_stray_write();
  if (!complaint) return std::nullopt;
  return Fault(complaint->starts_with("it changed") ? faults::kChangedInput : faults::kOutOfBounds, *complaint);
}

std::optional<Fault> find_wrong_output(const cases::Case& judged, const std::vector<Tensor>& outputs,
                                       const std::vector<cases::Reference>& references) {
  if (outputs.size() != references.size()) {
    return Fault(faults::kWrongValue, to_text("it gives ", outputs.size(), " results, not ", references.size()));
  }
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const IntSpan shape = references[index].values.shape();
    if (outputs[index].shape() != shape) {
      return Fault(faults::kWrongValue, to_text("its shape is ", outputs[index].shape(), ", not ", shape));
    }
    // A composite's parts round as they may, so only a bound of its own can be held against it.
    if (judged.subject->is(OPDOCK_OP_COMPOSITE) && judged.subject->bound.is_exact() && !references[index].is_structure)
      continue;
    if (auto fault = find_wrong_element(judged, outputs[index], references[index])) return fault;
  }
  return std::nullopt;
}

void let_stragglers_finish(Device device) {
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  opdock_api->synchronize(device);
}

}  // namespace opdock::checker
