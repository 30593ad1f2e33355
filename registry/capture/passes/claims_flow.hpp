// A graph's steps as fusers see them, and which of them needs what another wrote.
#pragma once

#include <opdock/fusion.h>

#include <cstdint>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "capture/graph.hpp"

namespace opdock::core {

/// What a storage holds from one write until the next. Nodes are named by the positions of their steps.
struct Contents {
  StorageId storage;
  std::int32_t producer = -1;
  std::int32_t overwriter = -1;
  bool escapes = false;
  std::pmr::vector<std::int32_t> readers;  ///< and the overwriter of what a step produced, which may keep a part
};

struct Node : OpdockNode {
  explicit Node(std::pmr::memory_resource* arena)
      : OpdockNode{}, contents(arena), tensors(arena), values(arena), written(arena) {}

  /// Whether it only reads what is there and fills new storages, so that it may run wherever its operands are ready.
  bool is_movable = false;
  bool is_claimed = false;
  std::int32_t place = 0;                   ///< the position at which it runs: its own, until it is claimed
  const Kernel* kernel = nullptr;           ///< if movable: the first that is tried, if any
  std::pmr::vector<std::int32_t> contents;  ///< per use: what it reads, or else what it writes
  std::pmr::vector<Tensor> tensors;         ///< if movable: per use, a placeholder that nothing else has
  std::pmr::vector<OpdockValue> values;
  std::pmr::vector<OpdockTensor*> written;
};

/// Where a node's tensor stands.
struct UseId {
  std::int32_t node;
  std::int32_t use;
};

class Dataflow {
  std::pmr::monotonic_buffer_resource arena_;  ///< for the many short lists, which end together

 public:
  /// It borrows from the graph's steps.
  Dataflow(Graph& graph, const OpdockOp& copy_op);

  /// Throws PluginError for a tensor that no node has.
  UseId find(const OpdockTensor* tensor) const;
  std::int32_t contents_of(UseId id) const { return nodes[id.node].contents[id.use]; }
  /// See OpdockFusionGraph::set_strides. It changes the graph's steps too.
  bool set_strides(UseId id, const std::int64_t* strides);

  std::vector<Node> nodes;
  std::vector<Contents> contents;

 private:
  void follow(std::int32_t index, std::vector<std::int32_t>& latest);
  void show(const Step& step, std::int32_t index, const OpdockOp& op);
  void give_handle(UseId id);
  void bind_arguments(std::int32_t index);

  Graph& graph_;
  /// Handles from before set_strides, which a fuser may still hold.
  std::unordered_map<const OpdockTensor*, Tensor> outdated_;
};

}  // namespace opdock::core
