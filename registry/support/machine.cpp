#include "support/machine.hpp"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <opdock/error.hpp>
#include <string>
#include <string_view>

#include "support/environment.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

constexpr std::int32_t kMaxThreads = 4096;
constexpr std::int64_t kUnlimited = std::numeric_limits<std::int32_t>::max();

constinit std::atomic<std::int32_t> chosen_thread_count{0};

/// Under GNU's OpenMP runtime a forked child would wait for threads that it does not have, so they are let go first.
void release_threads() noexcept { omp_pause_resource_all(omp_pause_soft); }
[[maybe_unused]] const int fork_handler = pthread_atfork(release_threads, nullptr, nullptr);

std::int32_t hardware_isa() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) return OPDOCK_ISA_AVX512;
  if (__builtin_cpu_supports("x86-64-v3")) return OPDOCK_ISA_AVX2;
#endif
  return OPDOCK_ISA_BASELINE;
}

std::int32_t allowed_isa() {
  constexpr std::array<std::string_view, 3> kNames{"baseline", "avx2", "avx512"};
  const std::string_view wanted = environment_variable("OPDOCK_ISA");
  if (wanted.empty()) return OPDOCK_ISA_AVX512;
  const auto* found = std::ranges::find(kNames, wanted);
  if (found == kNames.end()) warn(to_text("OPDOCK_ISA must be baseline, avx2 or avx512; ignoring '", wanted, "'"));
  return static_cast<std::int32_t>(found - kNames.begin());
}

/// Whole cores, rounded up. An unlimited quota reads "max" (cgroup v2) or -1 (v1).
std::int64_t cores_in_quota(std::istream& quota_text, std::istream& period_text) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  quota_text >> quota;
  period_text >> period;
  return quota > 0 && period > 0 ? (quota + period - 1) / period : kUnlimited;
}

/// The tightest CPU quota of this process's control group and those above it.
std::int64_t cgroup_cores() {
  std::ifstream v1_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream v1_period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  std::int64_t cores = cores_in_quota(v1_quota, v1_period);

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    for (const auto& part : std::filesystem::path(line.substr(3))) {
      folder /= part.relative_path();
      std::ifstream limit(folder / "cpu.max");
      cores = std::min(cores, cores_in_quota(limit, limit));
    }
  }
  return cores;
}

std::int32_t default_thread_count() {
  // Not omp_get_max_threads(): the runtime is shared, and that is whatever another library last set for itself.
  std::int64_t count = std::strtol(std::string(environment_variable("OMP_NUM_THREADS")).c_str(), nullptr, 10);
  if (count < 1) {
    count = omp_get_num_procs();
    guard([&] { count = std::min(count, cgroup_cores()); });
  }
  return static_cast<std::int32_t>(std::min<std::int64_t>(count, kMaxThreads));
}

}  // namespace

std::int32_t cpu_isa() noexcept {
  static const std::int32_t isa = std::min(hardware_isa(), allowed_isa());
  return isa;
}

std::int64_t last_level_cache_bytes() noexcept {
  // Servers report a cache that dozens of cores share, and some machines report none.
  static const std::int64_t bytes = std::clamp<std::int64_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), 8 << 20, 64 << 20);
  return bytes;
}

std::int32_t thread_count() noexcept {
  const std::int32_t chosen = chosen_thread_count.load(std::memory_order_relaxed);
  if (chosen > 0) return chosen;
  static const std::int32_t by_default = default_thread_count();
  return by_default;
}

void set_thread_count(std::int32_t count) {
  if (count < 1 || count > kMaxThreads)
    fail<ValueError>("the thread count must be 1 to ", kMaxThreads, ", got ", count);
  chosen_thread_count.store(count, std::memory_order_relaxed);
}

void run_in_parallel(std::int64_t count, std::int64_t grain, OpdockRangeFn body, void* context) noexcept {
  if (count <= 0) return;
  const std::int64_t ranges = count / std::max<std::int64_t>(grain, 1);
  const int threads = ranges < 2 ? 1 : static_cast<int>(std::min<std::int64_t>(ranges, thread_count()));
  if (threads == 1 || omp_in_parallel() != 0) {
    body(context, 0, count);
    return;
  }
#pragma omp parallel num_threads(threads)
  {
    const std::int64_t team = omp_get_num_threads();
    const std::int64_t member = omp_get_thread_num();
    const auto start_of = [&](std::int64_t index) { return (count / team * index) + std::min(index, count % team); };
    body(context, start_of(member), start_of(member + 1));
  }
}

}  // namespace opdock::core
