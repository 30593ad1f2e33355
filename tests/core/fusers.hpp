// Scripted fusers, and a claim that can stand in for any nodes.
#pragma once

#include <map>
#include <opdock/capture.hpp>
#include <opdock/fusion.hpp>

#include "support.hpp"

namespace opdock::test {

/// A plugin with one fuser, which is on offer while this lives.
class ScriptedFuser {
 public:
  using Fuse = std::function<void(FusionGraph&)>;

  explicit ScriptedFuser(Fuse fuse, const FuserOptions& options = {.priority = 30}, const std::string& name = "fuser",
                         const std::string& ops = "")
      : fuse_(std::move(fuse)),
        plugin(name, to_text("devices: ", options.device, "\n", ops.empty() ? "" : "ops: " + ops + "\n"),
               [this, options](Registrar& /*typed*/, OpdockRegistrar& registrar) {
                 const OpdockFuserDef def{sizeof def, options.priority, options.device, enter, this};
                 registrar.add_fuser(&registrar, &def);
               }) {
    discover_plugins(plugin.path());
  }

 private:
  static OpdockStatus enter(OpdockFusionGraph* shown, void* self) {
    FusionGraph graph(shown);
    return guard([&] { static_cast<ScriptedFuser*>(self)->fuse_(graph); });
  }

  Fuse fuse_;

 public:
  Puppet plugin;
};

/// Runs nodes of one result each, with no list among their arguments, by calling their ops.
class Interpreter {
 public:
  /// `nodes` rise. It writes only the results that others need.
  Interpreter(const FusionGraph& graph, const std::vector<NodeId>& nodes) : claim{"interpreted", nodes, {}, {}} {
    const auto is_inside = [&](NodeId node) { return std::ranges::binary_search(nodes, node); };
    for (const NodeId id : nodes) {
      const OpdockNode& node = graph.node(id);
      Call& call = calls_.emplace_back(Call{.id = id, .op = node.op, .result = graph.result(id)});
      call.args.assign(node.args, node.args + opdock_api->op_def(node.op)->arg_count);
      for (const Value& arg : call.args) {
        if (!arg.is_tensor()) continue;
        const Tensor& tensor = read<Tensor>(arg);
        const NodeId producer = graph.flow(tensor).producer;
        call.operands.emplace_back(tensor, is_inside(producer) ? producer : -1);
        if (!is_inside(producer)) claim.reads.push_back(tensor);
      }
      call.is_written = graph.escapes(call.result) || !std::ranges::all_of(graph.readers(call.result), is_inside);
      if (call.is_written) claim.writes.push_back(call.result);
    }
  }

  void operator()(const FusedCall& fused) const {
    std::map<NodeId, Tensor> made;
    auto next_read = fused.reads.begin();
    auto next_write = fused.writes.begin();
    for (const Call& call : calls_) {
      made[call.id] = call.result.allocate_like(call.result.dtype(), call.result.device());
      std::vector<Tensor> tensors;
      std::vector<Value> args = call.args;
      for (Value& arg : args) {
        if (!arg.is_tensor()) continue;
        const auto& [like, producer] = call.operands[tensors.size()];
        const std::int64_t offset = like.handle()->byte_offset / size_of(like.dtype());
        arg = tensors.emplace_back(producer < 0 ? *next_read++
                                                : made[producer].as_strided(like.shape(), like.strides(), offset));
      }
      const bool is_copy = std::string_view(opdock_api->op_def(call.op)->name) == "copy_";
      Value slot = is_copy ? Value() : Value(made[call.id]);
      check(opdock_api->call(call.op, args.data(), static_cast<std::int32_t>(args.size()), &slot));
      if (is_copy) opdock_api->value_release(&slot);
      if (call.is_written) copy_(*next_write++, made[call.id]);
    }
  }

  Claim claim;

 private:
  struct Call {
    NodeId id;
    const OpdockOp* op;
    Tensor result;
    std::vector<Value> args{};
    std::vector<std::pair<Tensor, NodeId>> operands{};  ///< each with the claimed node that makes it, or -1
    bool is_written = false;
  };

  std::vector<Call> calls_;
};

inline bool interpret(FusionGraph& graph, const std::vector<NodeId>& nodes) {
  const Interpreter interpreter(graph, nodes);
  return graph.claim(interpreter.claim, interpreter);
}

/// The op of each node that is offered, and "-" for each other.
inline std::vector<std::string> offered_ops(const FusionGraph& graph) {
  std::vector<std::string> names(graph.size(), "-");
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.node(id).is_offered != 0) names[id] = opdock_api->op_def(graph.node(id).op)->name;
  }
  return names;
}

}  // namespace opdock::test
