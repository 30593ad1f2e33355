// What being outside costs: a call to a plugin's op beside one to a built-in op, a call on a device, and loading a
// large plugin.
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <opdock/opdock.hpp>
#include <opdock/runtime.hpp>
#include <outside/ops.hpp>

#include "contest.hpp"

namespace opdock::bench {
namespace {

template <class Call>
void enter_call(const std::string& side, Call call) {
  enter("outside_op_16/" + side, [=] {
    load_plugin(OUTSIDE_PLUGIN);
    return [=, a = ones({4, 4}), b = ones({4, 4})] { benchmark::DoNotOptimize(call(a, b)); };
  });
}

template <class Call>
void enter_device_call(const std::string& name, Call call) {
  enter(name + "/opdock", [=] {
    load_plugin(IDLE_DEVICE_PLUGIN);
    return [=, a = ones({4, 4}, DType::float32, "idle")] { benchmark::DoNotOptimize(call(a)); };
  });
}

/// Each load is of a new copy, since the code of a file that was loaded before is still mapped.
void time_loading(benchmark::State& state) {
  static int copies = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const auto copy = std::filesystem::temp_directory_path() / to_text("opdock-bench-", getpid(), "-", ++copies, ".so");
    std::filesystem::copy_file(THOUSAND_KERNELS_PLUGIN, copy);
    const auto start = std::chrono::steady_clock::now();
    load_plugin(copy);
    state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    state.counters["kernels"] = plugins().back().kernel_count;
    unload_plugin("thousand");
    std::filesystem::remove(copy);
  }
}

}  // namespace

void enter_plugins() {
  enter_call("opdock", [](const Tensor& a, const Tensor& b) { return outside::product(a, b); });
  enter_call("built_in", [](const Tensor& a, const Tensor& b) { return mul(a, b); });
  enter_device_call("device_add_16", [](const Tensor& a) { return add(a, a); });
  enter_device_call("device_scale_16", [](const Tensor& a) { return mul(a, 0.1); });
  benchmark::RegisterBenchmark("load_1000_kernels/opdock", time_loading)
      ->UseManualTime()
      ->Iterations(5)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace opdock::bench
