#include "capture/describe/wording.hpp"

#include <algorithm>
#include <array>
#include <opdock/sparse.hpp>
#include <utility>

#include "capture/passes/claims_run.hpp"
#include "dispatch/arguments.hpp"
#include "support/printable.hpp"

namespace opdock::core {
namespace {

void add_item(std::string& list, std::string_view item) { list.append(list.empty() ? "" : ", ").append(item); }

template <class List>
std::string describe_numbers(const List& list) {
  constexpr std::size_t kMostShown = 12;
  std::string items;
  for (std::size_t index = 0; index < std::min(list.size(), kMostShown); ++index) add_item(items, to_text(list[index]));
  if (list.size() > kMostShown) add_item(items, to_text("and ", list.size() - kMostShown, " more"));
  return "[" + items + "]";
}

/// For any but tensors. `arg` may be null.
std::string describe_value(const OpdockValue& value, const OpdockArgDef* arg) {
  if (value.kind == OPDOCK_VALUE_INT && arg != nullptr && arg->type == OPDOCK_TYPE_CHOICE) {
    return printable(arg->choices[value.as.integer]);
  }
  switch (value.kind) {
    case OPDOCK_VALUE_DEFAULT:
    case OPDOCK_VALUE_NONE: return "None";
    case OPDOCK_VALUE_INTS: return describe_numbers(read<Ints>(value));
    case OPDOCK_VALUE_REALS: return describe_numbers(read<Floats>(value));
    case OPDOCK_VALUE_STRING: return printable(value.as.string);
    case OPDOCK_VALUE_DTYPE: return to_text(read<DType>(value));
    case OPDOCK_VALUE_DEVICE: return to_text(read<Device>(value));
    case OPDOCK_VALUE_GENERATOR: return "generator";
    case OPDOCK_VALUE_RANDOM_STATE:
      return to_text("seed ", value.as.random_state.seed, " at ", value.as.random_state.offset);
    default: return to_text(read<Scalar>(value));
  }
}

std::string name_of_step(const Step& step) {
  switch (step.kind) {
    case StepKind::copy: return "copy";
    case StepKind::fused: return "fused";
    case StepKind::draw: return "skip_draw";
    case StepKind::seed: return "set_state";
    default: return printable(step.op->name);
  }
}

std::string describe_claim(const ClaimedFusion& claim) {
  std::vector<std::pair<const OpdockOp*, std::int64_t>> counts;
  for (const OpdockOp* op : claim.ops()) {
    const auto known = std::ranges::find(counts, op, [](const auto& count) { return count.first; });
    ++(known != counts.end() ? *known : counts.emplace_back(op, 0)).second;
  }
  std::string ops;
  for (const auto& [op, count] : counts) add_item(ops, count > 1 ? to_text(count, " x ", op->name) : to_text(op->name));
  std::string text = to_text(claim.name(), ", for ", ops);
  if (claim.scratch_bytes() > 0) text += to_text("; ", describe_bytes(claim.scratch_bytes()), " of scratch");
  if (claim.state_bytes() > 0) text += to_text("; holds ", describe_bytes(claim.state_bytes()));
  return claim.may_decline() ? text + "; may decline" : text;
}

std::string describe_kernel(const Step& step) {
  const Kernel& kernel = *step.candidate.kernel;
  std::string text = kernel.plugin->manifest.name;
  if (!kernel.variant.empty()) text += to_text(" (", kernel.variant, ")");
  if (step.kind == StepKind::block) return text;
  const std::vector<Candidate>& route = step.detour->route->candidates;
  const auto next = std::ranges::next(std::ranges::find(route, step.candidate), 1, route.end());
  const bool shadows = next != route.end() && next->kernel != nullptr && next->kernel->plugin != kernel.plugin;
  return shadows ? to_text(text, ", or else ", next->kernel->plugin->manifest.name) : text;
}

std::string name_server(const Step& step) {
  if (step.kind == StepKind::block || step.kind == StepKind::kernel) return describe_kernel(step);
  if (step.kind == StepKind::dispatch) {
    const std::vector<Candidate>& route = step.detour->route->candidates;
    if (route.empty()) return "nothing serves it";
    if (route.front().kernel != nullptr) return route.front().kernel->plugin->manifest.name;
    return route.front().falls_back ? "falls back to the CPU" : "decomposed at each replay";
  }
  if (step.kind == StepKind::call) return "called whole at each replay, since it reads values";
  if (step.kind != StepKind::fused) return "";
  const auto* claim = dynamic_cast<const ClaimedFusion*>(step.fusion.get());
  return claim != nullptr ? describe_claim(*claim) : step.fusion->name();
}

}  // namespace

std::string describe_server(const Step& step) { return printable(name_server(step)); }

std::string describe_type(const Tensor& tensor) {
  const std::string type = to_text(tensor.dtype(), tensor.shape());
  return tensor.device().is_cpu() ? type : to_text(type, "@", tensor.device());
}

std::span<const Use> shown_uses(const Step& step) {
  const auto* claim = dynamic_cast<const ClaimedFusion*>(step.fusion.get());
  return std::span(step.uses).first(claim != nullptr ? claim->listed_uses() : step.uses.size());
}

Wording::Wording(const Graph& graph) : names_(graph.storages.size()) {
  constexpr std::array<const char*, 5> kPrefixes{"t", "result", "input", "closed_over", "constant"};  // by Home
  std::array<std::int64_t, kPrefixes.size()> counts{};
  const auto name = [&](std::span<const Use> uses) {
    for (const Use& use : uses) {
      const auto home = static_cast<std::size_t>(graph.storages[use.storage].home);
      if (names_[use.storage].empty()) names_[use.storage] = to_text(kPrefixes[home], counts[home]++);
    }
  };
  name(graph.input_uses);
  name(graph.result_uses);
  for (const Step& step : graph.steps) name(shown_uses(step));
}

std::string Wording::describe(const Use& use) const {
  std::string layout = use.view.is_contiguous() ? "" : to_text("strides=", use.view.strides());
  if (use.offset() != 0) add_item(layout, to_text("offset=", use.offset() / size_of(use.view.dtype())));
  const std::string text = to_text(names_[use.storage], ":", describe_type(use.view));
  return layout.empty() ? text : to_text(text, "{", layout, "}");
}

/// Takes the uses of `value` from `next` on.
std::string Wording::describe_tensors(const OpdockValue& value, const Use*& next) const {
  std::string items;
  for_each_tensor(value, [&](const Tensor& tensor) {
    std::string parts;
    for_each_part(tensor, [&](const Tensor& /*part*/) { add_item(parts, describe(*next++)); });
    add_item(items, tensor.is_sparse() ? to_text(tensor.layout(), tensor.shape(), "(", parts, ")") : parts);
  });
  return value.kind == OPDOCK_VALUE_TENSORS ? "[" + items + "]" : items;
}

std::string Wording::describe_call(const Step& step, bool with_tensors) const {
  std::string items;
  std::vector<Tensor> views;
  for (const Use& use : shown_uses(step)) {
    views.push_back(use.view);
    if (step.kind == StepKind::fused && use.reads && with_tensors) add_item(items, describe(use));
  }
  BoundArgs args(step.args, views);
  const Use* next = step.uses.data();
  for (std::size_t index = 0; index < step.args.values().size(); ++index) {
    const OpdockValue& value = args[index];
    const OpdockArgDef* arg = step.op != nullptr ? &step.op->args[index] : nullptr;
    const bool is_tensor = value.kind == OPDOCK_VALUE_TENSOR || value.kind == OPDOCK_VALUE_TENSORS;
    const std::string text = is_tensor ? describe_tensors(value, next) : describe_value(value, arg);
    const bool is_target = step.kind == StepKind::copy && index == 0;
    const bool is_usual = value.kind == OPDOCK_VALUE_DEFAULT ||
                          (arg != nullptr ? is_default(*arg, value) : value.kind == OPDOCK_VALUE_NONE);
    if (is_tensor ? is_target || !with_tensors : is_usual) continue;
    const bool is_named = arg != nullptr && (!holds_tensors(*arg) || arg->default_value.kind != OPDOCK_VALUE_DEFAULT);
    add_item(items, is_named ? to_text(printable(arg->name), "=", text) : text);
  }
  return items.empty() && !with_tensors ? name_of_step(step) : to_text(name_of_step(step), "(", items, ")");
}

}  // namespace opdock::core
