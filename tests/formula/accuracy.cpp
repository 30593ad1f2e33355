// Checks each elementwise op against its error bound, and prints the worst error of each as a Markdown table.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "every_float.hpp"
#include "judge.hpp"
#include "subjects.hpp"

namespace opdock::testing {
namespace {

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
  std::fflush(stdout);  // a sweep takes seconds an op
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
