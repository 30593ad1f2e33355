#include "capture/passes/claims_check.hpp"

#include <algorithm>
#include <opdock/error.hpp>
#include <string>
#include <unordered_set>

namespace opdock::core {

ClaimedNodes::ClaimedNodes(const Graph& graph, const Dataflow& flow, const std::int32_t* nodes, std::int32_t count)
    : graph_(graph), flow_(flow) {
  if (nodes == nullptr || count <= 0) fail<PluginError>("it has no nodes");
  positions_.assign(nodes, nodes + count);
  std::ranges::sort(positions_);
  std::int32_t previous = -1;
  for (const std::int32_t node : positions_) {
    if (node < 0 || node >= std::ssize(flow.nodes)) fail<PluginError>("there is no node ", node);
    if (flow.nodes[node].is_claimed) fail<PluginError>(name_of(node), " is claimed already");
    if (flow.nodes[node].is_offered == 0) fail<PluginError>(name_of(node), " is not offered");
    if (node == std::exchange(previous, node)) fail<PluginError>("it has ", name_of(node), " twice");
  }
}

bool ClaimedNodes::contains(std::int32_t node) const { return std::ranges::binary_search(positions_, node); }

std::string ClaimedNodes::name_of(std::int32_t node) const {
  const OpdockOp* op = graph_.steps[node].op;
  if (op == nullptr) op = flow_.nodes[node].op;
  return op != nullptr ? to_text("node ", node, " (", op->name, ")") : to_text("node ", node);
}

template <class Visit>
void ClaimedNodes::for_each_use(Visit visit) const {
  for (const std::int32_t node : positions_) {
    const std::vector<Use>& uses = graph_.steps[node].uses;
    for (std::size_t use = 0; use < uses.size(); ++use) visit(node, uses[use], flow_.nodes[node].contents[use]);
  }
}

std::optional<std::int32_t> ClaimedNodes::find_place() const {
  std::int32_t after = -1;
  auto before = static_cast<std::int32_t>(flow_.nodes.size());
  const auto precede = [&](std::int32_t node) {
    if (node >= 0 && !contains(node)) before = std::min(before, flow_.nodes[node].place);
  };
  for_each_use([&](std::int32_t /*node*/, const Use& use, std::int32_t id) {
    const Contents& contents = flow_.contents[id];
    if (use.writes) {
      std::ranges::for_each(contents.readers, precede);
    } else if (!contains(contents.producer)) {
      if (contents.producer >= 0) after = std::max(after, flow_.nodes[contents.producer].place);
      precede(contents.overwriter);
    }
  });
  const auto too_late = std::ranges::lower_bound(positions_, before);
  if (too_late == positions_.begin() || *std::prev(too_late) < after) return std::nullopt;
  return *std::prev(too_late);
}

std::vector<UseId> ClaimedNodes::find_all(OpdockTensor* const* tensors, std::int32_t count, const char* verb) const {
  if (count < 0 || (count > 0 && tensors == nullptr)) fail<PluginError>("it has no list of the ", count, " it ", verb);
  std::vector<UseId> found;
  for (const OpdockTensor* tensor : std::span(tensors, count)) {
    const UseId id = found.emplace_back(flow_.find(tensor));
    if (!contains(id.node))
      fail<PluginError>("it ", verb, " a tensor of ", name_of(id.node), ", and leaves that node out");
    if (flow_.nodes[id.node].tensors[id.use].handle() != tensor) {
      fail<PluginError>("it ", verb, " a tensor of ", name_of(id.node), " by its handle from before set_strides");
    }
  }
  return found;
}

std::vector<Use> ClaimedNodes::check_reads(OpdockTensor* const* reads, std::int32_t count) const {
  std::vector<Use> uses;
  std::unordered_set<std::int32_t> listed;
  for (const UseId id : find_all(reads, count, "reads")) {
    const std::int32_t producer = flow_.contents[flow_.contents_of(id)].producer;
    if (contains(producer)) fail<PluginError>("it reads a result of its own ", name_of(producer));
    listed.insert(flow_.contents_of(id));
    uses.push_back(graph_.steps[id.node].uses[id.use]);
  }
  for_each_use([&](std::int32_t node, const Use& use, std::int32_t id) {
    if (listed.contains(id) || contains(flow_.contents[id].producer)) return;
    if (graph_.storages[use.storage].home == Home::constant) return;
    fail<PluginError>("it does not read the operand ", use.view.shape(), " of ", name_of(node),
                      ", which is no constant");
  });
  return uses;
}

std::vector<Use> ClaimedNodes::check_writes(OpdockTensor* const* writes, std::int32_t count) const {
  std::vector<Use> uses;
  std::unordered_set<std::int32_t> listed;
  for (const UseId id : find_all(writes, count, "writes")) {
    const Use& use = uses.emplace_back(graph_.steps[id.node].uses[id.use]);
    if (!use.writes) fail<PluginError>("it writes an operand of ", name_of(id.node), " instead of a result");
    if (!listed.insert(flow_.contents_of(id)).second) {
      fail<PluginError>("it writes the result of ", name_of(id.node), " twice");
    }
  }
  for_each_use([&](std::int32_t node, const Use& use, std::int32_t id) {
    if (!use.writes || listed.contains(id)) return;
    const auto refuse = [&](const std::string& user) {
      fail<PluginError>("it does not write the result of ", name_of(node), ", which ", user, " needs");
    };
    if (flow_.contents[id].escapes) refuse("the host");
    for (const std::int32_t reader : flow_.contents[id].readers) {
      if (!contains(reader)) refuse(name_of(reader));
    }
  });
  return uses;
}

}  // namespace opdock::core
