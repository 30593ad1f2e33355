// Forks while other threads hold each of the library's locks.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "npu.hpp"

namespace opdock::test {
namespace {

/// The wait status of a child that does `work`, which is 0 if it meets every expectation and does not hang.
int status_of_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(guard(std::cref(work)) != OPDOCK_OK || testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

/// Three threads repeat `work`, and so does each child, once.
void fork_during(const std::function<void()>& work, int forks = 30) {
  const auto repeat = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) work();
  };
  const std::array threads{std::jthread(repeat), std::jthread(repeat), std::jthread(repeat)};
  for (int round = 0; round < forks; ++round) ASSERT_EQ(status_of_child(work), 0) << "in fork " << round;
}

TEST(Fork, DuringFirstCalls) {
  use_fresh_processes();
  const auto run = [] {
    fork_during([] { EXPECT_EQ(floats(sum(neg(ones({1 << 18})))).front(), -(1 << 18)); }, 3);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  };
  for (int process = 0; process < 3; ++process) EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(Fork, DuringLoadsAndUnloads) {
  const std::string lab = built("tests/plugins/libopdock_lab.so");
  const Loaded loaded("lab", lab);
  fork_during([&] {
    opdock_api->unload_plugin("lab");  // Another thread may have been first.
    load_plugin(lab);
    EXPECT_THAT(floats(neg(ones({1}))), ElementsAre(-1));
  });
}

TEST(Fork, DuringAllocations) {
  fork_during([] { EXPECT_EQ(empty({1 << 18}).numel(), 1 << 18); });
}

TEST(Fork, DuringReplays) {
  const auto plan = capture([](const Tensor& x, const Tensor& y) { return add_(x, y) * 2; }, ones({1}), ones({1}));
  fork_during([&] {
    const Tensor x = ones({1});
    EXPECT_THAT(floats(plan(x, ones({1}))), ElementsAre(4));
    EXPECT_THAT(floats(plan(x, x)), ElementsAre(8));
  });
}

TEST(Fork, DuringTraces) {
  fork_during([] {
    const Trace trace;
    exp(ones({1}));
    EXPECT_THAT(trace.summary(), HasSubstr("exp"));
  });
}

TEST(Fork, DuringFallbacksOnADeviceThatQueuesNoWork) {
  const Puppet plain("plain", "devices: plain\n", [](Registrar& registrar, OpdockRegistrar& /*raw*/) {
    registrar.add_device(plain_device("plain"));
  });
  plain.load();
  const Tensor x = to(counting({2}), Device("plain"));
  fork_during([&] {
    EXPECT_THAT(floats(x + x), ElementsAre(0, 2));
    for (int round = 0; round < 10; ++round) fallbacks();
  });
}

TEST(Fork, DuringConvolutionsThatMakeNewPrimitives) {
  const Tensor weight = ones({32, 32, 3, 3});
  const auto convolve = [&](const Tensor& image) { return conv2d(image, weight); };
  const Tensor example = ones({1, 32, 16, 16});
  const auto plan = capture({.constants = {weight}}, convolve, example);
  const int threads = num_threads();
  std::atomic<int> calls = 0;
  fork_during(
      [&] {
        const int call = calls++;
        set_num_threads(1 + (call % 3));
        const Tensor image = to(ones({1, 32, 16, 16 + (call % 64)}), DType::bfloat16);
        EXPECT_THAT(floats(to(conv2d(image, to(weight, DType::bfloat16)), DType::float32)), Each(32 * 9));
        EXPECT_THAT(floats(plan(example)), Each(32 * 9));
      },
      10);
  set_num_threads(threads);
}

TEST(Fork, FromAnInitialiserWhileAnotherThreadWaitsForTheRegistry) {
  std::jthread waiting;
  const Puppet puppet("forking", "devices: cpu\nops: neg\n", [&](Registrar& /*registrar*/, OpdockRegistrar& /*raw*/) {
    waiting = std::jthread([] { plugins(); });
    EXPECT_EQ(status_of_child([] { EXPECT_FALSE(plugins().empty()); }), 0);
  });
  puppet.load();
}

TEST_F(Npu, AForkedChildIsRefusedButMayFreeWhatItInherits) {
  set_cache_limit(npu, 0);
  delay_commands(20);
  Tensor x = exp(on_npu(zeros({2})));
  std::optional<Event> event(current_stream(npu));
  const auto in_child = [&] {
    EXPECT_ERROR(DeviceError, "npu cannot be used in a process forked after it was loaded", floats(x));
    EXPECT_ERROR(DeviceError, "spawn one instead", x + x);
    EXPECT_ERROR(DeviceError, "spawn one instead", event->synchronize());
    x = {};
    event.reset();
    unload_plugin("npu");
    EXPECT_THAT(floats(neg(ones({1}))), ElementsAre(-1));
  };
  EXPECT_EQ(status_of_child(in_child), 0);
  EXPECT_THAT(floats(x), ElementsAre(1, 1));
  set_cache_limit(npu, 1 << 30);
}

}  // namespace
}  // namespace opdock::test
