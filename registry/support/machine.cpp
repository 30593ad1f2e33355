#include "support/machine.hpp"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <opdock/error.hpp>
#include <string>
#include <string_view>

#include "support/cgroup.hpp"
#include "support/environment.hpp"
#include "support/fork.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

constexpr std::int32_t kMaxThreads = 4096;

/// Zero until OpenMP has been started.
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
  if (found == kNames.end()) {
    guard([&] { warn(to_text("OPDOCK_ISA must be baseline, avx2 or avx512; ignoring '", wanted, "'")); });
  }
  return static_cast<std::int32_t>(found - kNames.begin());
}

std::int32_t default_thread_count() {
  // Not omp_get_max_threads(): the runtime is shared, and that is whatever another library last set for itself.
  std::int64_t count = std::strtol(std::string(environment_variable("OMP_NUM_THREADS")).c_str(), nullptr, 10);
  if (count < 1) {
    count = omp_get_num_procs();
    guard([&] { count = std::min(count, cores_in_cgroup_quota("/")); });
  }
  return static_cast<std::int32_t>(std::min<std::int64_t>(count, kMaxThreads));
}

/// The runtime adds fork handlers as it starts, which take its locks. Threads inside the gate may need those.
[[gnu::cold]] void start_openmp() noexcept {
  const ForkGate::Scope no_fork;
  [[maybe_unused]] static const bool is_started = [] {
    omp_get_dynamic();
    ForkGate::guard_forks();
    chosen_thread_count = default_thread_count();
    return true;
  }();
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
  if (chosen_thread_count.load(std::memory_order_acquire) == 0) start_openmp();
  return chosen_thread_count.load(std::memory_order_relaxed);
}

void set_thread_count(std::int32_t count) {
  if (count < 1 || count > kMaxThreads)
    fail<ValueError>("the thread count must be 1 to ", kMaxThreads, ", got ", count);
  start_openmp();
  chosen_thread_count = count;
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
