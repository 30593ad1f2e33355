// Threads for CPU kernels.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <opdock/error.hpp>

namespace opdock {

inline int num_threads() { return opdock_api->num_threads(); }
inline void set_num_threads(int count) { check(opdock_api->set_num_threads(count)); }

/// Calls `body(begin, end)` on disjoint ranges that cover [0, count), each at least `grain` long, at most one per
/// thread. Choose a grain worth about two microseconds. The first exception is rethrown once all ranges are done.
template <class Body>
void parallel_for(std::int64_t count, std::int64_t grain, const Body& body) {
  if (count / 2 < grain) {
    if (count > 0) body(std::int64_t{0}, count);
    return;
  }
  struct Job {
    const Body& body;
    std::atomic_flag failed;
    std::exception_ptr failure;
  } job{body, {}, {}};
  const OpdockRangeFn run = [](void* context, std::int64_t begin, std::int64_t end) noexcept {
    Job& shared = *static_cast<Job*>(context);
    try {
      shared.body(begin, end);
    } catch (...) {
      if (!shared.failed.test_and_set()) shared.failure = std::current_exception();
    }
  };
  opdock_api->parallel_for(count, grain, run, &job);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace opdock
