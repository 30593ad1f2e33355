// opdock's sides of each call: from C++, and from C.
#include <algorithm>
#include <opdock/opdock.hpp>
#include <optional>
#include <random>

#include "contest.hpp"
#include "from_c.h"

namespace opdock::bench {
namespace {

struct Opdock {
  static Tensor random(std::int64_t rows, std::int64_t columns) {
    Tensor result = empty({rows, columns});
    std::minstd_rand engine(std::random_device{}());
    std::generate_n(result.data<float>(), result.numel(), [&] { return std::generate_canonical<float, 24>(engine); });
    return result;
  }
  static Tensor add(const Tensor& a, const Tensor& b) { return opdock::add(a, b); }
  static const Tensor& add_out(Tensor& out, const Tensor& a, const Tensor& b) { return opdock::add_out(out, a, b); }
  static Tensor mul(const Tensor& a, double b) { return opdock::mul(a, b); }
  static Tensor sum(const Tensor& a) { return opdock::sum(a); }
  static Tensor transpose(const Tensor& a) { return opdock::transpose(a, 0, 1); }
  static Tensor matmul(const Tensor& a, const Tensor& b) { return opdock::matmul(a, b); }
};

struct FromC {
  template <class... Args>
  static Tensor call(auto function, Args... args) {
    OpdockTensor* result = nullptr;
    check(function(args..., &result));
    return Tensor::adopt(result);
  }

  static Tensor random(std::int64_t rows, std::int64_t columns) { return Opdock::random(rows, columns); }
  static Tensor add(const Tensor& a, const Tensor& b) { return call(c_add, a.handle(), b.handle()); }
  static const Tensor& add_out(Tensor& out, const Tensor& a, const Tensor& b) {
    check(c_add_out(out.handle(), a.handle(), b.handle()));
    return out;
  }
  static Tensor mul(const Tensor& a, double b) { return call(c_mul, a.handle(), b); }
  static Tensor sum(const Tensor& a) { return call(c_sum, a.handle()); }
  static Tensor transpose(const Tensor& a) { return call(c_transpose, a.handle()); }
  static Tensor matmul(const Tensor& a, const Tensor& b) { return call(c_matmul, a.handle(), b.handle()); }
};

/// What a running trace adds to a small call.
void enter_traced(const std::string& side, std::optional<std::int64_t> max_events) {
  const auto run = [=](benchmark::State& state) {
    const Tensor x = ones({4, 4});
    std::optional<Trace> trace;
    if (max_events) trace.emplace(std::nullopt, *max_events);
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(add(x, x));
  };
  benchmark::RegisterBenchmark("traced_add_16/" + side, run)->UseRealTime()->Iterations(OPDOCK_TRACE_DEFAULT_EVENTS);
}

}  // namespace

void enter_opdock() {
  enter_calls<Opdock>("opdock");
  check(c_find_ops());
  enter_calls<FromC>("opdock_from_c");
  enter_traced("opdock", std::nullopt);
  enter_traced("with_totals", 0);
  enter_traced("with_timeline", OPDOCK_TRACE_DEFAULT_EVENTS);
}

}  // namespace opdock::bench
