// Sharing out tasks whose cost depends on the data.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <opdock/parallel.hpp>
#include <span>

#include "work.hpp"

namespace opdock::cpu {

struct alignas(kCacheLineBytes) TaskShare {
  std::atomic<std::int64_t> next;
  std::int64_t end;
};

/// Calls `body(worker, task)` once for each task, with a worker for each of `shares`, which is uninitialised room. A
/// worker starts with a range of its own, which finds in its cache what it wrote for the same range of the step before,
/// and then helps the others.
template <class Body>
void share_tasks(std::int64_t tasks, std::span<TaskShare> shares, const Body& body) {
  const std::int64_t workers = std::ssize(shares);
  for (std::int64_t worker = 0; worker < workers; ++worker) {
    std::construct_at(&shares[worker])->next = worker * tasks / workers;
    shares[worker].end = (worker + 1) * tasks / workers;
  }
  parallel_for(workers, 1, [&](std::int64_t worker, std::int64_t /*end*/) {
    for (std::int64_t other = worker; other < worker + workers; ++other) {
      TaskShare& share = shares[other % workers];
      for (std::int64_t task = share.next++; task < share.end; task = share.next++) body(worker, task);
    }
  });
}

}  // namespace opdock::cpu
