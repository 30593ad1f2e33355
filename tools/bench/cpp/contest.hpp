// Benchmarks are named CONTEST/SIDE. After the run, each contest's `opdock` side is set against its other sides.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <string>

namespace opdock::bench {

inline constexpr std::int64_t kLargeCount = std::int64_t{1} << 24;
inline constexpr std::int64_t kMatrixSize = 1024;

/// `prepare()` makes the operands, untimed, and returns the work.
template <class Prepare>
void enter(const std::string& name, Prepare prepare) {
  const auto run = [=](benchmark::State& state) {
    auto work = prepare();
    work();
    for ([[maybe_unused]] auto iteration : state) work();
  };
  benchmark::RegisterBenchmark(name, run)->UseRealTime();
}

/// The same calls for either library, so that neither side can differ by accident. `Library` has the functions used
/// here, and `random(shape)` for float32 tensors.
template <class Library>
void enter_calls(const std::string& side) {
  const auto contest = [&](const std::string& name, std::int64_t rows, std::int64_t columns, auto call) {
    enter(name + "/" + side, [=] {
      return [=, a = Library::random(rows, columns), b = Library::random(rows, columns),
              out = Library::random(rows, columns),
              row = Library::random(1, columns)]() mutable { benchmark::DoNotOptimize(call(a, b, out, row)); };
    });
  };
  contest("add_16", 4, 4, [](auto& a, auto& b, auto&, auto&) { return Library::add(a, b); });
  contest("add_out_16", 4, 4, [](auto& a, auto& b, auto& out, auto&) { return &Library::add_out(out, a, b); });
  contest("add_broadcast_16", 4, 4, [](auto& a, auto&, auto&, auto& row) { return Library::add(a, row); });
  contest("mul_number_16", 4, 4, [](auto& a, auto&, auto&, auto&) { return Library::mul(a, 0.5); });
  contest("sum_16", 4, 4, [](auto& a, auto&, auto&, auto&) { return Library::sum(a); });
  contest("transpose_16", 4, 4, [](auto& a, auto&, auto&, auto&) { return Library::transpose(a); });
  contest("matmul_4", 4, 4, [](auto& a, auto& b, auto&, auto&) { return Library::matmul(a, b); });
  contest("add_2^24", 1, kLargeCount, [](auto& a, auto& b, auto&, auto&) { return Library::add(a, b); });
  contest("matmul_1024", kMatrixSize, kMatrixSize,
          [](auto& a, auto& b, auto&, auto&) { return Library::matmul(a, b); });
}

/// Each program defines it. It gives the least time of one round, such as "0.1s".
const char* enter_contests();

void enter_opdock();
void enter_libtorch();
void enter_limits();
void enter_plans();
void enter_plugins();
void enter_startup();

}  // namespace opdock::bench
