// Writing a fuser in C++. <opdock/fusion.h> has the contracts.
#pragma once

#include <opdock/fusion.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <opdock/plugin.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace opdock {

/// A node's position in its FusionGraph.
using NodeId = std::int32_t;

namespace detail {

inline std::span<const Tensor> borrow_tensors(OpdockTensor* const* handles, std::int32_t count) {
  return {reinterpret_cast<const Tensor*>(handles), static_cast<std::size_t>(count)};
}

}  // namespace detail

struct Claim {
  std::string label;
  std::vector<NodeId> nodes;
  std::vector<Tensor> reads;
  std::vector<Tensor> writes;
  std::int64_t scratch_bytes = 0;
  std::int64_t state_bytes = 0;
  bool may_decline = false;
};

struct FusedCall {
  std::span<const Tensor> reads;
  std::span<const Tensor> writes;
  void* scratch;
  const OpdockStream* stream;
};

class FusionGraph {
 public:
  explicit FusionGraph(OpdockFusionGraph* graph) : graph_(graph) {}

  Device device() const { return graph_->device; }
  NodeId size() const { return graph_->node_count; }
  const OpdockNode& node(NodeId id) const { return *graph_->nodes[id]; }
  std::span<const Tensor> results(NodeId id) const {
    return detail::borrow_tensors(node(id).results, node(id).result_count);
  }
  const Tensor& result(NodeId id) const {
    if (results(id).empty()) fail<PluginError>("node ", id, " shows no result: it is not offered");
    return results(id).front();
  }

  /// The arguments of the node, if there is one, it is offered, and it calls the op of `Args`, as in `args::relu`.
  template <class Args>
  std::optional<Args> match(std::optional<NodeId> id) const {
    if (!id || node(*id).is_offered == 0 || std::strcmp(node(*id).schema, Args::kSchema) != 0) return std::nullopt;
    return Args::unpack(node(*id).args);
  }

  // Each of these takes an argument or result of a node, and not a view made from one.

  OpdockFlow flow(const Tensor& tensor) const {
    OpdockFlow found{};
    found.struct_size = sizeof(OpdockFlow);
    check(graph_->flow(graph_, tensor.handle(), &found));
    return found;
  }
  std::optional<NodeId> producer(const Tensor& tensor) const {
    const NodeId id = flow(tensor).producer;
    return id >= 0 ? std::optional(id) : std::nullopt;
  }
  std::span<const NodeId> readers(const Tensor& tensor) const {
    const OpdockFlow found = flow(tensor);
    return {found.readers, static_cast<std::size_t>(found.reader_count)};
  }
  bool escapes(const Tensor& tensor) const { return flow(tensor).escapes != 0; }
  /// The node that reads it, if nobody else needs it. That node may read another view: see `is_same`.
  std::optional<NodeId> sole_reader(const Tensor& tensor) const {
    const OpdockFlow found = flow(tensor);
    return found.reader_count == 1 && found.escapes == 0 ? std::optional(found.readers[0]) : std::nullopt;
  }
  /// The real tensor, or one that is not `defined()`.
  Tensor constant(const Tensor& tensor) const {
    const OpdockFlow found = flow(tensor);
    return Tensor::borrow(found.constant);
  }
  /// Whether the two are views of the same contents.
  bool share_contents(const Tensor& left, const Tensor& right) const {
    return flow(left).contents == flow(right).contents;
  }
  /// Whether they also have the same shape, and the same element at each index.
  bool is_same(const Tensor& left, const Tensor& right) const {
    bool same = share_contents(left, right) && left.handle()->byte_offset == right.handle()->byte_offset &&
                left.dtype() == right.dtype() && std::ranges::equal(left.shape(), right.shape());
    for (int dim = 0; same && dim < left.ndim(); ++dim) {
      same = left.shape()[dim] == 1 || left.strides()[dim] == right.strides()[dim];
    }
    return same;
  }

  /// False if it keeps its strides. References into the nodes see the new ones; copies of `tensor` do not.
  bool set_strides(const Tensor& tensor, IntSpan strides) {
    if (strides.rank() != tensor.ndim()) fail<ValueError>("the strides ", strides, " do not fit ", tensor.shape());
    return is_accepted(graph_->set_strides(graph_, tensor.handle(), strides.data()));
  }

  bool can_claim(std::span<const NodeId> nodes) const {
    return is_accepted(graph_->can_claim(graph_, nodes.data(), static_cast<std::int32_t>(nodes.size())));
  }

  /// `run` takes a `const FusedCall&`, and returns nothing or an Outcome. It is kept for as long as the plan, so it
  /// must hold its state by value. Returns false, and claims nothing, where `can_claim` would.
  template <class Run>
  bool claim(const Claim& wanted, Run run) {
    const OpdockClaim made{.struct_size = sizeof(OpdockClaim),
                           .flags = wanted.may_decline ? std::uint32_t{OPDOCK_CLAIM_MAY_DECLINE} : 0,
                           .label = wanted.label.c_str(),
                           .nodes = wanted.nodes.data(),
                           .reads = reinterpret_cast<OpdockTensor* const*>(wanted.reads.data()),
                           .writes = reinterpret_cast<OpdockTensor* const*>(wanted.writes.data()),
                           .node_count = static_cast<std::int32_t>(wanted.nodes.size()),
                           .read_count = static_cast<std::int32_t>(wanted.reads.size()),
                           .write_count = static_cast<std::int32_t>(wanted.writes.size()),
                           .scratch_bytes = wanted.scratch_bytes,
                           .state_bytes = wanted.state_bytes,
                           .state = new Run(std::move(run)),
                           .run = run_state<Run>,
                           .destroy = [](void* state) { delete static_cast<Run*>(state); }};
    return is_accepted(graph_->claim(graph_, &made));
  }

 private:
  static bool is_accepted(OpdockStatus status) {
    if (status != OPDOCK_DECLINED) check(status);
    return status == OPDOCK_OK;
  }

  template <class Run>
  static OpdockStatus run_state(const OpdockFusedCall* call) noexcept {
    return guard([&] {
      return (*static_cast<const Run*>(call->state))(
          FusedCall{.reads = detail::borrow_tensors(call->reads, call->read_count),
                    .writes = detail::borrow_tensors(call->writes, call->write_count),
                    .scratch = call->scratch,
                    .stream = call->stream});
    });
  }

  OpdockFusionGraph* graph_;
};

struct FuserOptions {
  const char* device = "cpu";
  std::int32_t priority = 1;  ///< the cpu plugin's fusers have 0
};

/// `Fuse` is a function of `(FusionGraph&)`.
template <auto Fuse>
void add_fuser(Registrar& registrar, const FuserOptions& options = {}) {
  const auto fuse = [](OpdockFusionGraph* shown, void* /*context*/) noexcept {
    FusionGraph graph(shown);
    return guard([&] { Fuse(graph); });
  };
  const OpdockFuserDef fuser{.struct_size = sizeof(OpdockFuserDef),
                             .priority = options.priority,
                             .device = options.device,
                             .fuse = fuse,
                             .context = nullptr};
  check(registrar.handle()->add_fuser(registrar.handle(), &fuser));
}

}  // namespace opdock
