// A library's work goes to its stream as a kernel's does.
#pragma once

#include <opdock/gpu/queue.hpp>

#include "simulator/capture.hpp"

namespace opdock::gpu {

/// `work` holds addresses and numbers by value, and no tensor: a graph does not keep memory alive.
template <class Work>
void enqueue(const Queue& queue, Work work) {
  const auto succeed = [work] {
    work();
    return 0;
  };
  queue.check(sim::enqueue(queue.stream(), succeed), "a library's call");
}

}  // namespace opdock::gpu
