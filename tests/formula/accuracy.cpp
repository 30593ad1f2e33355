// Checks each elementwise op against its error bound, and prints the worst error of each as a Markdown table.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "references.hpp"
#include "subjects.hpp"

namespace opdock::testing {
namespace {

struct Bound {
  double ulp;
  double input_eps;
};

Bound bound_of(const Subject& subject) {
  const auto stated = nlohmann::json::parse(subject.def().checking).value("bound", nlohmann::json::object());
  return {stated.value("ulp", 4.0), stated.value("input_eps", 0.0)};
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
  explicit Judge(const Subject& subject) : bound_(bound_of(subject)) {
    if (references().contains(subject.name)) reference_ = references().at(subject.name);
  }

  bool has_reference() const { return reference_ != nullptr; }
  double worst() const { return worst_; }
  bool passed() const { return worst_ <= bound_.ulp; }
  std::string verdict() const { return fmt::format("{:.2f}{}", worst_, passed() ? "" : " FAILS " + worst_case_); }

  double slack(T largest_operand) const {
    if (bound_.input_eps == 0) return 0;
    return bound_.input_eps * std::numeric_limits<T>::epsilon() *
           std::max(std::abs(largest_operand), std::numeric_limits<T>::min());
  }

  /// `in_double`, the op's own result in float64, stands in where there is no reference.
  void weigh(std::array<T, 3> operands, T actual, double in_double) {
    const auto rounded = [](Wide value) -> Wide { return static_cast<T>(value); };
    const Point point{operands[0], operands[1], operands[2], rounded, std::numeric_limits<T>::max()};
    const Wide exact = reference_ ? reference_(point) : in_double;
    const T largest = std::ranges::max(operands, {}, [](T operand) { return std::abs(operand); });
    const double error = ulp_error<T, Wide>(actual, exact, slack(largest));
    if (error <= worst_) return;
    worst_ = error;
    worst_case_ = fmt::format("at {}: {} for {}", operands, actual, static_cast<T>(exact));
  }

 private:
  Bound bound_;
  Reference reference_ = nullptr;
  double worst_ = 0;
  std::string worst_case_;
};

template <class T>
Judge<T> check_sample(const Subject& subject, std::size_t count, std::uint64_t seed) {
  Judge<T> judge(subject);
  const Columns<T> columns = sample<T>(subject.arity(), count, seed);
  const std::vector<T> actual = subject.compute<T>(columns);
  const std::vector<double> in_double = subject.compute<double>(columns);
  for (std::size_t row = 0; row < actual.size(); ++row) {
    std::array<T, 3> operands{};
    for (std::size_t column = 0; column < columns.size(); ++column) operands.at(column) = columns[column][row];
    judge.weigh(operands, actual[row], in_double[row]);
  }
  return judge;
}

/// The C library would take many minutes an op. So the op's float64 kernel screens every input, and the reference
/// judges those that look the worst so far, and a spread of others in case both kernels are wrong alike.
void check_every_float(const Subject& subject, Judge<float>& judge) {
  constexpr std::uint32_t kChunk = 1 << 12;
  const Tensor narrow = tensor_of(std::vector<float>(kChunk));
  const Tensor wide = tensor_of(std::vector<double>(kChunk));
  auto* const inputs = narrow.data<float>();
  for (std::uint64_t first = 0; first >> 32 == 0; first += kChunk) {
    for (std::uint32_t row = 0; row < kChunk; ++row)
      inputs[row] = std::bit_cast<float>(static_cast<std::uint32_t>(first) + row);
    copy_(wide, narrow);
    const Tensor narrow_results = to(subject.call({narrow}), DType::float32);
    const Tensor wide_results = to(subject.call({wide}), DType::float64);
    const auto* const actual = narrow_results.data<float>();
    const auto* const screen = wide_results.data<double>();
    const auto weigh = [&](std::uint32_t row) { judge.weigh({inputs[row]}, actual[row], screen[row]); };

    weigh(first / kChunk % kChunk);
    for (std::uint32_t row = 0; row < kChunk; ++row) {
      const auto rounded = static_cast<float>(screen[row]);
      if (std::bit_cast<std::uint32_t>(rounded) == std::bit_cast<std::uint32_t>(actual[row])) continue;
      if (ulp_error(actual[row], screen[row], judge.slack(inputs[row])) > judge.worst()) weigh(row);
    }
  }
}

struct Options {
  std::vector<std::string> names;
  std::size_t count = 100000;
  std::uint64_t seed = 1;
  bool exhaustive = false;
};

/// Prints one row of the table.
bool check_op(const Subject& subject, const Options& options) {
  Judge<float> single = check_sample<float>(subject, options.count, options.seed);
  if (options.exhaustive) check_every_float(subject, single);
  bool passed = single.passed();
  std::string in_double = "no reference";
  if (single.has_reference()) {
    const Judge<double> judge = check_sample<double>(subject, options.count, options.seed);
    in_double = judge.verdict();
    passed = passed && judge.passed();
  } else if (subject.def().decompose == nullptr) {
    in_double += " FAILS, as a primitive needs one";
    passed = false;
  }
  fmt::println("| `{}` | {} | {} |", subject.name, single.verdict(), in_double);
  return passed;
}

int check_ops(const Options& options) {
  std::vector<Subject> chosen = subjects();
  if (options.exhaustive) std::erase_if(chosen, [](const Subject& subject) { return subject.arity() != 1; });
  for (const std::string& name : options.names) {
    if (std::ranges::count(chosen, name, &Subject::name) == 0) fail<ValueError>("there is no op to check named ", name);
  }
  if (!options.names.empty()) {
    std::erase_if(chosen, [&](const Subject& subject) { return std::ranges::count(options.names, subject.name) == 0; });
  }
  fmt::println("| Op | float32 | float64 |\n|---|---|---|");
  const auto failures =
      std::ranges::count_if(chosen, [&](const Subject& subject) { return !check_op(subject, options); });
  return failures == 0 && !chosen.empty() ? 0 : 1;
}

}  // namespace
}  // namespace opdock::testing

int main(int argc, char** argv) try {
  opdock::testing::Options options;
  CLI::App app("Checks the error bounds of the elementwise ops. OPDOCK_ISA picks the instruction set.");
  app.add_option("ops", options.names, "Such as exp or gelu:tanh; by default all");
  app.add_option("--samples", options.count, "Random inputs for each op and dtype")->capture_default_str();
  app.add_option("--seed", options.seed)->capture_default_str();
  app.add_flag("--exhaustive", options.exhaustive, "Only the unary ops, on every float32");
  CLI11_PARSE(app, argc, argv);
  return opdock::testing::check_ops(options);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  std::fputs("\n", stderr);
  return 2;
}
