// A plugin's claim, as a step of a plan.
#pragma once

#include <opdock/fusion.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/graph.hpp"

namespace opdock::core {

/// The uses of its step are the claim's reads, its writes, any scratch, and then what the recorded steps would read.
class ClaimedFusion : public Fusion {
 public:
  /// `state` owns that of the claim.
  ClaimedFusion(const OpdockClaim& claim, std::shared_ptr<void> state, const Plugin& plugin, Device device);

  /// For each claimed step in order. If the claim may decline, it keeps the step, and adds its operands to `uses`.
  void add_step(const Graph& graph, const Step& step, const OpdockOp& op, std::vector<Use>& uses);

  void run(std::span<const Tensor> tensors) const override;
  std::string name() const override;

  const std::string& label() const { return label_; }
  std::span<const OpdockOp* const> ops() const { return ops_; }
  std::int64_t state_bytes() const { return claim_.state_bytes; }
  std::int64_t scratch_bytes() const { return claim_.scratch_bytes; }
  bool may_decline() const { return (claim_.flags & OPDOCK_CLAIM_MAY_DECLINE) != 0; }
  /// The uses that the claim itself listed come first.
  std::size_t listed_uses() const { return claim_.read_count + claim_.write_count; }

 private:
  /// A storage that one of the recorded steps fills.
  struct Made {
    std::int64_t bytes = 0;
    std::size_t last_step = 0;
    std::optional<std::size_t> written_as;  ///< its place among the uses, if the claim writes it
  };

  std::size_t own_uses() const { return listed_uses() + (claim_.scratch_bytes > 0 ? 1 : 0); }
  OpdockStatus enter(std::span<const Tensor> tensors) const;
  void run_recorded(std::span<const Tensor> tensors) const;

  OpdockClaim claim_;            ///< its label and lists are gone
  std::shared_ptr<void> state_;  ///< destroys it, even if it is null
  std::string label_;
  const Plugin& plugin_;
  Device device_;
  std::vector<const OpdockOp*> ops_;
  std::vector<Step> recorded_;
  std::unordered_map<StorageId, Made> made_;
};

}  // namespace opdock::core
