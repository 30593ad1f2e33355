// Judging a claim: whether it keeps the rules, and where it can run.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "capture/passes/claims_flow.hpp"

namespace opdock::core {

/// The nodes of one claim. Each function takes time by their number and their readers', and not by the graph's size.
class ClaimedNodes {
 public:
  /// Throws PluginError unless there are some, and each is offered and named once.
  ClaimedNodes(const Graph& graph, const Dataflow& flow, const std::int32_t* nodes, std::int32_t count);

  /// Rising.
  std::span<const std::int32_t> positions() const { return positions_; }
  bool contains(std::int32_t node) const;

  /// The last of the positions at which all their operands are ready, none is overwritten, and no result is needed yet.
  std::optional<std::int32_t> find_place() const;

  /// These give the uses behind a claim's list, or throw PluginError if it has too much or too little.
  std::vector<Use> check_reads(OpdockTensor* const* reads, std::int32_t count) const;
  std::vector<Use> check_writes(OpdockTensor* const* writes, std::int32_t count) const;

 private:
  /// Calls `visit(node, use, contents)` for each use of each node.
  template <class Visit>
  void for_each_use(Visit visit) const;
  std::vector<UseId> find_all(OpdockTensor* const* tensors, std::int32_t count, const char* verb) const;
  std::string name_of(std::int32_t node) const;

  const Graph& graph_;
  const Dataflow& flow_;
  std::vector<std::int32_t> positions_;
};

}  // namespace opdock::core
