#include "capture/passes/claims.hpp"

#include <algorithm>
#include <exception>
#include <opdock/error.hpp>
#include <utility>

#include "capture/passes/claims_check.hpp"
#include "capture/passes/claims_flow.hpp"
#include "capture/passes/claims_run.hpp"
#include "device/types.hpp"
#include "support/grown_struct.hpp"
#include "support/messages.hpp"
#include "table/registry.hpp"

namespace opdock::core {
namespace {

/// Shows one graph to one fuser after another, and keeps their claims until all have chosen.
class Auction : public OpdockFusionGraph {
 public:
  Auction(Graph& graph, const OpdockOp& copy_op) : OpdockFusionGraph{}, graph_(graph), flow_(graph, copy_op) {
    for (const Node& node : flow_.nodes) shown_.push_back(&node);
    struct_size = sizeof(OpdockFusionGraph);
    node_count = static_cast<std::int32_t>(shown_.size());
    nodes = shown_.data();
    flow = entry<&Auction::give_flow>;
    can_claim = entry<&Auction::try_claim>;
    claim = entry<&Auction::take_claim>;
    set_strides = entry<&Auction::restride>;
  }

  void offer(const Fuser& fuser, Device on) {
    fuser_ = &fuser;
    device = on;
    for (std::int32_t index = 0; index < node_count; ++index) {
      Node& node = flow_.nodes[index];
      const bool is_outranked = node.kernel != nullptr && node.kernel->priority > fuser.priority;
      const bool is_free = node.is_movable && !node.is_claimed && graph_.steps[index].device == on;
      node.is_offered = is_free && !is_outranked ? 1 : 0;
    }
    record_error(OPDOCK_OK, nullptr);
    OpdockStatus status = guard([&] { return fuser.fuse(this, fuser.context); });
    if (first_failure_) status = guard([&] { std::rethrow_exception(first_failure_); });
    if (status == OPDOCK_OK || status == OPDOCK_DECLINED) return;
    throw_error(status,
                to_text("the fuser of the plugin '", fuser.plugin->manifest.name, "' failed: ", error_message()));
  }

  /// Rewrites the graph's steps, and returns how many were claimed.
  std::int64_t finish() {
    if (claims_.empty()) return 0;
    std::vector<Step> steps;
    steps.reserve(graph_.steps.size());
    std::int64_t claimed = 0;
    std::ranges::sort(claims_, {}, [](const auto& placed) { return placed.first; });
    auto next = claims_.begin();
    for (std::int32_t index = 0; index < node_count; ++index) {
      claimed += flow_.nodes[index].is_claimed ? 1 : 0;
      if (!flow_.nodes[index].is_claimed) steps.push_back(std::move(graph_.steps[index]));
      if (next != claims_.end() && next->first == index) steps.push_back(std::move(next++->second));
    }
    graph_.steps = std::move(steps);
    return claimed;
  }

 private:
  /// The first failure counts even if the fuser goes on.
  template <auto Method, class... Args>
  static OpdockStatus entry(OpdockFusionGraph* shown, Args... args) noexcept {
    auto& self = static_cast<Auction&>(*shown);
    try {
      return (self.*Method)(args...) ? OPDOCK_OK : OPDOCK_DECLINED;
    } catch (...) {
      if (!self.first_failure_) self.first_failure_ = std::current_exception();
      return detail::report_current_exception();
    }
  }

  bool give_flow(const OpdockTensor* tensor, OpdockFlow* out) {
    if (out == nullptr) fail<PluginError>("it asked for a flow with a null pointer");
    const UseId id = flow_.find(tensor);
    const Contents& contents = flow_.contents[flow_.contents_of(id)];
    const Storage& storage = graph_.storages[contents.storage];
    OpdockFlow found{.struct_size = sizeof found,
                     .contents = flow_.contents_of(id),
                     .producer = contents.producer,
                     .escapes = contents.escapes ? 1 : 0,
                     .readers = contents.readers.data(),
                     .reader_count = static_cast<std::int32_t>(contents.readers.size()),
                     .constant = nullptr};
    if (storage.home == Home::constant) {
      Tensor& real = constants_[tensor];
      if (!real.defined()) real = real_view(storage, graph_.steps[id.node].uses[id.use]);
      found.constant = real.handle();
    }
    write_grown(out, found);
    return true;
  }

  bool restride(const OpdockTensor* tensor, const std::int64_t* strides) {
    const UseId id = flow_.find(tensor);
    return graph_.steps[id.node].device == Device(device) && flow_.set_strides(id, strides);
  }

  bool try_claim(const std::int32_t* wanted, std::int32_t count) {
    return ClaimedNodes(graph_, flow_, wanted, count).find_place().has_value();
  }

  bool take_claim(const OpdockClaim* given) {
    if (given == nullptr) fail<PluginError>("it made a null claim");
    const OpdockClaim wanted = read_grown(given);
    // First, since it destroys the state even if it gets no memory itself.
    std::shared_ptr<void> state(wanted.state, wanted.destroy != nullptr ? wanted.destroy : [](void* /*state*/) {});
    auto fusion = std::make_shared<ClaimedFusion>(wanted, std::move(state), *fuser_->plugin, device);
    try {
      return accept(wanted, fusion);
    } catch (const PluginError& error) {
      fail<PluginError>("its claim '", fusion->label(), "' is wrong: ", error.what());
    }
  }

  bool accept(const OpdockClaim& wanted, const std::shared_ptr<ClaimedFusion>& fusion) {
    constexpr std::int64_t kMostBytes = std::int64_t{1} << 60;
    if (wanted.run == nullptr || fusion->label().empty()) fail<PluginError>("it needs a label and a run function");
    if (wanted.scratch_bytes < 0 || wanted.scratch_bytes > kMostBytes) {
      fail<PluginError>("it asks for ", wanted.scratch_bytes, " bytes of scratch");
    }
    const ClaimedNodes claimed(graph_, flow_, wanted.nodes, wanted.node_count);
    Step step{.kind = StepKind::fused, .device = device, .fusion = fusion};
    step.uses = claimed.check_reads(wanted.reads, wanted.read_count);
    std::ranges::move(claimed.check_writes(wanted.writes, wanted.write_count), std::back_inserter(step.uses));
    const std::optional<std::int32_t> place = claimed.find_place();
    if (!place) return false;

    if (wanted.scratch_bytes > 0) {
      const StorageId scratch =
          graph_.add({.home = Home::workspace, .device = device, .bytes = wanted.scratch_bytes, .memory = {}});
      const Tensor view = make_bare_view({wanted.scratch_bytes}, {1}, DType::uint8, device);
      step.uses.push_back({.view = view, .storage = scratch, .writes = true});
    }
    for (const std::int32_t index : claimed.positions()) {
      Node& node = flow_.nodes[index];
      fusion->add_step(graph_, graph_.steps[index], *node.op, step.uses);
      node.is_claimed = true;
      node.is_offered = 0;
      node.place = *place;
    }
    claims_.emplace_back(*place, std::move(step));
    return true;
  }

  Graph& graph_;
  Dataflow flow_;
  std::vector<const OpdockNode*> shown_;
  const Fuser* fuser_ = nullptr;
  std::unordered_map<const OpdockTensor*, Tensor> constants_;  ///< the real tensors given out, by placeholder
  std::vector<std::pair<std::int32_t, Step>> claims_;          ///< with their places
  std::exception_ptr first_failure_;
};

struct OpsOnDevice {
  Device device;
  std::vector<const OpdockOp*> ops;
};

/// There are few distinct ones of either.
std::vector<OpsOnDevice> list_ops(const Graph& graph, const OpdockOp& copy_op) {
  std::vector<OpsOnDevice> list;
  for (const Step& step : graph.steps) {
    const OpdockOp* op = step.kind == StepKind::copy ? &copy_op : step.op;
    if (op == nullptr) continue;
    auto found = std::ranges::find_if(list, [&](const OpsOnDevice& known) { return known.device == step.device; });
    if (found == list.end()) found = list.insert(found, {.device = step.device, .ops = {}});
    if (std::ranges::find(found->ops, op) == found->ops.end()) found->ops.push_back(op);
  }
  return list;
}

}  // namespace

std::int64_t offer_to_fusers(Graph& graph) {
  const OpdockOp& copy_op = *Registry::Access()->find(kCopyOp);
  std::optional<Auction> auction;
  for (const auto& [device, ops] : list_ops(graph, copy_op)) {
    // The lock is not held while a fuser runs.
    const std::vector<const Fuser*> fusers = Registry::Access()->fusers_for(ops, device_type_name(device.type));
    for (const Fuser* fuser : fusers) {
      if (!auction) auction.emplace(graph, copy_op);
      auction->offer(*fuser, device);
    }
  }
  return auction ? auction->finish() : 0;
}

}  // namespace opdock::core
