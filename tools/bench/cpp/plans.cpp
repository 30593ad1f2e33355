// Replays against the same calls made eagerly.
#include <opdock/capture.hpp>
#include <opdock/opdock.hpp>
#include <string>

#include "contest.hpp"

namespace opdock::bench {
namespace {

Tensor hundred_ops(const Tensor& x, const Tensor& y) {
  Tensor result = x;
  for (int round = 0; round < 25; ++round) result = abs(sub(mul(add(result, y), y), y));
  return result;
}

Tensor one_op(const Tensor& x, const Tensor& y) { return add(x, y); }

Tensor five_ops(const Tensor& x, const Tensor& y) { return mul(sub(relu(add(mul(x, y), 1.5)), x), 0.5); }

void enter_plan(const std::string& name, Tensor (*function)(const Tensor&, const Tensor&), std::int64_t count,
                bool fuse) {
  enter(name + "/opdock", [=] {
    const Tensor x = rand({count});
    const Tensor y = rand({count});
    return [x, y, plan = capture({.fuse = fuse}, function, x, y)] { benchmark::DoNotOptimize(plan(x, y)); };
  });
  enter(name + "/eager",
        [=] { return [=, x = rand({count}), y = rand({count})] { benchmark::DoNotOptimize(function(x, y)); }; });
}

}  // namespace

void enter_plans() {
  enter_plan("replay_1_op_16", one_op, 16, true);
  enter_plan("replay_100_ops_16_unfused", hundred_ops, 16, false);
  enter_plan("replay_100_ops_16", hundred_ops, 16, true);
  enter_plan("replay_5_ops_2^24", five_ops, kLargeCount, true);
}

}  // namespace opdock::bench
