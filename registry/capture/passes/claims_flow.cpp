#include "capture/passes/claims_flow.hpp"

#include <algorithm>
#include <bit>
#include <opdock/error.hpp>

#include "tensor/layout.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// The deleter of a node's handle, whose `deleter_context` is its UseId. That spares a table of all the handles.
void end_handle(void* /*id*/) {}

/// Whether a step that falls back has its tensors in the dtypes that a kernel would get.
bool needs_no_conversion(const Step& step) {
  if (step.op->is(OPDOCK_OP_ELEMENTWISE)) return true;
  const Detour& detour = *step.detour;
  const auto dtype_of_use = [](const Use& use) { return use.view.dtype(); };
  const auto has_dtype = [&](OpdockDType wanted) {
    return std::ranges::all_of(std::span(step.uses).first(step.args.tensor_count()),
                               [&](const Use& use) { return wanted < 0 || to_c(use.view.dtype()) == wanted; });
  };
  return std::ranges::all_of(detour.convert_to, has_dtype) &&
         std::ranges::equal(step.results(), detour.result_dtypes, {}, dtype_of_use);
}

/// Whether it is a plain call of an op, with strided tensors on one device.
bool can_be_shown(const Step& step) {
  const bool is_call = step.kind == StepKind::block || step.kind == StepKind::kernel ||
                       (step.kind == StepKind::dispatch && needs_no_conversion(step));
  if (step.kind != StepKind::copy && (!is_call || step.has_effects() || step.op->layout_arg >= 0)) return false;
  return std::ranges::all_of(step.uses, [&](const Use& use) {
    const Device device = use.view.device();
    return device == step.device || (device.is_cpu() && use.view.ndim() == 0 && !use.writes);
  });
}

const Kernel* first_copy_kernel(const Step& step, const OpdockOp& copy_op) {
  const auto& candidates = route_for(copy_op, step.device, step.uses.front().view.dtype()).candidates;
  return candidates.empty() ? nullptr : candidates.front().kernel;
}

bool takes_any_strides(const Step& step, const Use& use) {
  const std::uint32_t needed = use.writes ? OPDOCK_TAKES_STRIDED_RESULTS : OPDOCK_TAKES_STRIDED_ARGS;
  return step.kind != StepKind::kernel || (step.candidate.kernel->takes & needed) != 0;
}

}  // namespace

Dataflow::Dataflow(Graph& graph, const OpdockOp& copy_op) : graph_(graph) {
  nodes.reserve(graph.steps.size());
  contents.reserve(graph.storages.size() + graph.steps.size());
  std::vector<std::int32_t> latest;
  for (StorageId storage = 0; storage < std::ssize(graph.storages); ++storage) {
    contents.push_back({.storage = storage, .readers = std::pmr::vector<std::int32_t>(&arena_)});
    latest.push_back(storage);
  }
  for (std::int32_t index = 0; index < std::ssize(graph.steps); ++index) {
    const Step& step = graph.steps[index];
    Node& node = nodes.emplace_back(&arena_);
    node.struct_size = sizeof(OpdockNode);
    node.place = index;
    node.is_movable = can_be_shown(step);
    follow(index, latest);
    if (node.is_movable) show(step, index, step.kind == StepKind::copy ? copy_op : *step.op);
  }
  for (StorageId storage = 0; storage < std::ssize(graph.storages); ++storage) {
    const Home home = graph.storages[storage].home;
    contents[latest[storage]].escapes = home != Home::workspace && home != Home::constant;
  }
  for (const Use& result : graph.result_uses) contents[latest[result.storage]].escapes = true;
}

/// `latest` has, per storage, the contents so far.
void Dataflow::follow(std::int32_t index, std::vector<std::int32_t>& latest) {
  const std::vector<Use>& uses = graph_.steps[index].uses;
  Node& node = nodes[index];
  node.contents.reserve(uses.size());
  for (const Use& use : uses) {
    Contents& old = contents[node.contents.emplace_back(latest[use.storage])];
    const bool needs_old = !use.writes || use.reads || old.producer >= 0;
    if (needs_old && (old.readers.empty() || old.readers.back() != index)) old.readers.push_back(index);
  }
  for (std::size_t use = 0; use < uses.size(); ++use) {
    if (!uses[use].writes) continue;
    const StorageId storage = uses[use].storage;
    Contents& old = contents[latest[storage]];
    node.is_movable = node.is_movable && old.producer < 0 && old.readers.empty() &&
                      graph_.storages[storage].is_made_by_replay() && graph_.covers(uses[use]);
    if (old.producer == index) continue;
    old.overwriter = index;
    node.contents[use] = latest[storage] = static_cast<std::int32_t>(contents.size());
    contents.push_back({.storage = storage, .producer = index, .readers = std::pmr::vector<std::int32_t>(&arena_)});
  }
}

void Dataflow::show(const Step& step, std::int32_t index, const OpdockOp& op) {
  Node& node = nodes[index];
  node.tensors.resize(step.uses.size());
  for (std::int32_t use = 0; use < std::ssize(step.uses); ++use) give_handle({.node = index, .use = use});
  bind_arguments(index);

  const bool is_copy = step.kind == StepKind::copy;
  node.kernel = is_copy ? first_copy_kernel(step, op) : step.candidate.kernel;
  node.op = &op;
  node.schema = op.def.schema;
  node.dtype = to_c(is_copy ? step.uses.front().view.dtype() : step.candidate.dtype);
  if (step.kind == StepKind::dispatch) node.dtype = to_c(step.detour->dtype);
  if (node.kernel == nullptr) return;
  node.plugin = node.kernel->plugin->manifest.name.c_str();
  node.block = node.kernel->block;
}

void Dataflow::give_handle(UseId id) {
  const Use& use = graph_.steps[id.node].uses[id.use];
  Tensor& tensor = nodes[id.node].tensors[id.use];
  if (tensor.defined()) outdated_.emplace(tensor.handle(), tensor);
  tensor = make_bare_view(use.view.shape(), use.view.strides(), use.view.dtype(), use.view.device(), use.offset());
  auto& record = static_cast<TensorRecord&>(*tensor.handle());
  record.deleter = end_handle;
  record.deleter_context = std::bit_cast<void*>(id);
}

/// The node's lists stay where they are if it has them already.
void Dataflow::bind_arguments(std::int32_t index) {
  const Step& step = graph_.steps[index];
  Node& node = nodes[index];
  BoundArgs bound(step.args, node.tensors);
  node.values.assign(bound.data(), bound.data() + step.args.values().size());
  node.written.clear();
  for (std::size_t use = 0; use < step.uses.size(); ++use) {
    if (step.uses[use].writes) node.written.push_back(node.tensors[use].handle());
  }
  node.args = node.values.data();
  node.results = node.written.data();
  node.result_count = static_cast<std::int32_t>(node.written.size());
}

bool Dataflow::set_strides(UseId id, const std::int64_t* strides) {
  const Use old = graph_.steps[id.node].uses[id.use];
  const Tensor& view = old.view;
  if (strides == nullptr && view.ndim() > 0) fail<PluginError>("it set null strides");
  const Tensor changed = make_bare_view(view.shape(), {strides, view.shape().size()}, view.dtype(), view.device());
  if (has_negative_stride(changed) || !has_no_gaps(changed)) {
    fail<PluginError>("the strides ", changed.strides(), " are not dense for the shape ", view.shape());
  }
  const Contents& held = contents[contents_of(id)];
  if (held.producer < 0 || held.overwriter >= 0 || held.escapes) return false;

  std::vector<std::int32_t> users(held.readers.begin(), held.readers.end());
  users.push_back(held.producer);
  std::vector<UseId> found;
  for (const std::int32_t user : users) {
    if (!nodes[user].is_movable || nodes[user].is_claimed) return false;
    const Step& step = graph_.steps[user];
    for (std::int32_t index = 0; index < std::ssize(step.uses); ++index) {
      const Use& use = step.uses[index];
      if (use.storage != old.storage) continue;
      if (use.offset() != 0 || !is_same_view(use.view, view) || !takes_any_strides(step, use)) return false;
      found.push_back({.node = user, .use = index});
    }
  }
  for (const UseId use : found) {
    graph_.steps[use.node].uses[use.use].view = changed;
    give_handle(use);
  }
  for (const std::int32_t user : users) bind_arguments(user);
  return true;
}

UseId Dataflow::find(const OpdockTensor* tensor) const {
  const auto* record = static_cast<const TensorRecord*>(tensor);
  if (record != nullptr && record->deleter == end_handle) {
    // It may be of another capture.
    const auto id = std::bit_cast<UseId>(record->deleter_context);
    const bool is_in_range = id.node < std::ssize(nodes) && id.use < std::ssize(nodes[id.node].tensors);
    if (is_in_range && (nodes[id.node].tensors[id.use].handle() == tensor || outdated_.contains(tensor))) return id;
  }
  fail<PluginError>("a tensor is neither an argument nor a result of any node");
}

}  // namespace opdock::core
