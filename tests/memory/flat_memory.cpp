// flat_memory [CALLS], in the build folder: makes calls with ever new shapes under small cache limits, and fails if
// resident memory grows after the first third of them.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <opdock/caches.hpp>
#include <opdock/opdock.hpp>
#include <random>
#include <string>

namespace opdock::test {
namespace {

constexpr std::int64_t kDefaultCalls = 150'000;
constexpr std::int64_t kCallsPerRound = 1000;
/// The heap's fragmentation comes and goes by this much.
constexpr double kSlackMiB = 4;

double resident_mib() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / (1 << 20);
}

class Workload {
 public:
  /// kCallsPerRound calls.
  void run_round() {
    for (int repeat = 0; repeat < 97; ++repeat) small_ops();
    for (int repeat = 0; repeat < 3; ++repeat) on_device();
    large_ops();
  }

 private:
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution(least, most)(random_);
  }

  /// 10 calls.
  void small_ops() {
    const Tensor x = ones({between(1, 60), between(1, 200)});
    const Tensor turned = transpose(relu(x + 1), 0, 1);
    const Tensor part = narrow(turned, 0, 0, between(1, turned.shape()[0]));
    amax(softmax(part * sum(x), -1));
    matmul(x, turned);
  }

  /// 7 calls, one of which falls back.
  void on_device() {
    const Tensor x = to(ones({between(1, 60), between(1, 200)}), npu_);
    to(cumsum(sum(relu(x + x), {1}), 0), kCpu);
  }

  /// 9 calls. oneDNN takes the convolution, and on some processors the product.
  void large_ops() {
    constexpr DType kHalf = DType::bfloat16;
    const std::int64_t depth = between(128, 256);
    matmul(ones({between(128, 256), depth}, kHalf), ones({depth, between(128, 256)}, kHalf));
    conv2d(ones({1, 32, between(26, 48), between(26, 48)}), ones({between(32, 48), 32, 3, 3}));
    sum(exp(ones({between(20'000, 400'000)})));
  }

  std::mt19937 random_{11};  // NOLINT(cert-msc*, bugprone-random-generator-seed): the same shapes each time
  Device npu_ = "npu";
};

bool stays_flat(std::int64_t calls) {
  opdock_api->set_log(nullptr, nullptr);
  load_plugin("examples/libopdock_npu.so");
  // Small, so that they are full within the first third of a short run.
  for (const char* name : {"cpu", "npu"}) set_cache_limit(name, 1 << 20);
  for (const char* name : {"onednn.programs", "onednn.primitives"}) set_cache_limit(name, 16);

  Workload workload;
  std::array<double, 3> peaks{};
  for (double& peak : peaks) {
    for (std::int64_t round = 0; round < divide_up(calls, 3 * kCallsPerRound); ++round) {
      workload.run_round();
      peak = std::max(peak, resident_mib());
    }
    std::cout << "peak of this third: " << peak << " MiB\n" << std::flush;
  }
  bool within_limits = true;
  for (const auto& [name, unit, size, limit] : caches()) {
    std::cout << name << ": " << size.value_or(-1) << " of " << limit << " " << unit << "\n";
    within_limits &= size <= limit;
  }
  empty_caches();
  std::cout << "with the caches empty: " << resident_mib() << " MiB\n";
  return within_limits && peaks.back() <= peaks.front() + kSlackMiB;
}

}  // namespace
}  // namespace opdock::test

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  return opdock::test::stays_flat(count > 1 ? std::stoll(words[1]) : opdock::test::kDefaultCalls) ? 0 : 1;
}
