// Telling hosts what serves an op: in advance, and as calls happen.
#pragma once

#include <opdock/opdock.h>

#include <atomic>

#include "table/routes.hpp"

namespace opdock::core {

/// `candidate` has the place `rank` in the route for `dtype`. Its plugin and variant last until the process ends.
OpdockCandidateInfo describe_candidate(const OpdockOp& op, const Candidate& candidate, DType dtype, int rank,
                                       const char* reason);

/// See OpdockApi::explain_layout.
void explain(const OpdockOp& op, Device device, DType dtype, TensorLayout layout, OpdockCandidateFn visit,
             void* context);

struct Observer {
  OpdockCandidateFn notify;
  void* context;

  bool operator==(const Observer&) const = default;
};
extern constinit std::atomic<const Observer*> current_observer;

void set_observer(Observer observer);
inline bool is_observed() { return current_observer.load(std::memory_order_relaxed) != nullptr; }

/// `rank` is the candidate's place in the route for `dtype`.
void report_served(const OpdockOp& op, const Candidate& candidate, DType dtype, int rank);
void report_composed(const OpdockOp& op, DType dtype);

}  // namespace opdock::core
