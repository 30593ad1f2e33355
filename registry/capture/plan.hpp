// A captured function: its optimised graph, and the checks that keep a replay from being stale or wrong.
#pragma once

#include <opdock/capture.h>

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "capture/record/recorder.hpp"
#include "capture/replay/replay.hpp"
#include "support/fork.hpp"

struct OpdockPlan {
 public:
  using Tensor = opdock::Tensor;

  OpdockPlan(opdock::core::Recording recording, bool fuses);

  /// `results` has room for info().result_count.
  void replay(std::span<const Tensor> inputs, OpdockTensor** results) const;

  const OpdockPlanInfo& info() const { return info_; }
  const opdock::core::Replayer& replayer() const { return *replayer_; }

 private:
  /// An input or closed-over storage.
  struct Outer {
    Tensor memory;  ///< if closed over
    bool is_written = false;
    bool is_viewed = false;  ///< by a result, other than as the whole input
  };

  void survey_outer_memory(const opdock::core::Graph& graph);
  void check_inputs(std::span<const Tensor> inputs) const;
  /// Throws if what the plan writes is read-only.
  bool writes_shared_memory(std::span<const Tensor> parts) const;
  void run_on_copies(std::span<const Tensor> parts, std::span<Tensor> results) const;
  void run(std::span<const Tensor> parts, std::span<Tensor> results) const;

  OpdockPlanInfo info_{};
  std::vector<Tensor> examples_;  ///< bare views, or sparse tensors of those
  std::vector<Outer> outer_;      ///< the parts of the inputs, in order, and then what is closed over
  bool writes_outer_ = false;
  std::unique_ptr<const opdock::core::Replayer> replayer_;
  /// Null unless the plan writes any of `outer_`. It runs when that shares memory with another of them.
  std::unique_ptr<const opdock::core::Replayer> careful_;
  mutable opdock::core::MutexFreedByFork careful_mutex_;  ///< guards the generators that the captured function made
};

namespace opdock::core {

/// See OpdockPlanApi::capture.
std::unique_ptr<OpdockPlan> capture(OpdockCapturedFn function, void* context, std::span<const Tensor> examples,
                                    std::span<const Tensor> constants, bool fuses);

/// `format` is an OPDOCK_PLAN_AS_* value.
std::string describe(const OpdockPlan& plan, std::int32_t format);

}  // namespace opdock::core
