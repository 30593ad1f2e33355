// A plan as text: its steps, fusions and memory.
#include <opdock/error.hpp>

#include "capture/describe/wording.hpp"
#include "capture/passes/claims_run.hpp"
#include "capture/plan.hpp"
#include "support/printable.hpp"

namespace opdock::core {
namespace {

std::string summarise(const OpdockPlanInfo& info) {
  return to_text("Plan of ", info.steps, info.steps == 1 ? " step" : " steps", ", from ", info.recorded_steps,
                 " recorded: ", info.dead_steps, " dead, ", info.folded_steps, " folded, ", info.fused_steps, " fused");
}

std::string list_uses(const Wording& wording, std::span<const Use> uses, bool only_written = false) {
  std::string text;
  for (const Use& use : uses) {
    if (use.writes || !only_written) text.append(text.empty() ? "" : ", ").append(wording.describe(use));
  }
  return text;
}

std::string list_steps(const Graph& graph) {
  const Wording wording(graph);
  std::string text;
  if (!graph.input_uses.empty()) text += to_text("takes ", list_uses(wording, graph.input_uses), "\n");
  const std::size_t width = to_text(graph.steps.size()).size() + 2;
  for (std::size_t index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    const std::string number = to_text(index + 1);
    const std::string written = list_uses(wording, shown_uses(step), true);
    const std::string server = describe_server(step);
    text.append(width - number.size(), ' ').append(number).append("  ");
    text.append(written).append(written.empty() ? "" : " = ").append(wording.describe_call(step, true));
    text.append(server.empty() ? "" : "  # ").append(server).append("\n");
  }
  if (!graph.result_uses.empty()) text += to_text("returns ", list_uses(wording, graph.result_uses), "\n");
  return text;
}

std::string list_memory(const OpdockPlan& plan) {
  const Graph& graph = plan.replayer().graph();
  const MemoryPlan& memory = plan.replayer().memory();
  std::int64_t unshared = 0;
  std::int64_t results = 0;
  std::int64_t held = 0;
  for (std::size_t id = 0; id < graph.storages.size(); ++id) {
    if (memory.places[id].block >= 0) unshared += graph.storages[id].bytes;
    if (graph.storages[id].home == Home::result) results += graph.storages[id].bytes;
  }
  for (const Step& step : graph.steps) {
    if (const auto* claim = dynamic_cast<const ClaimedFusion*>(step.fusion.get())) held += claim->state_bytes();
  }
  std::string text = to_text("workspace: ", describe_bytes(plan.info().workspace_bytes));
  if (unshared > plan.info().workspace_bytes) text += to_text(" (", describe_bytes(unshared), " without reuse)");
  text += to_text("\nconstants: ", describe_bytes(plan.info().constant_bytes));
  if (held > 0) text += to_text(", and ", describe_bytes(held), " held by plugins");
  return to_text(text, "\nresults:   ", describe_bytes(results), " a replay");
}

}  // namespace

std::string describe(const OpdockPlan& plan, std::int32_t format) {
  const Graph& graph = plan.replayer().graph();
  const std::string summary = summarise(plan.info()) + "\n";
  if (format == OPDOCK_PLAN_AS_GRAPHVIZ) return draw(graph, summary + list_memory(plan));
  if (format != OPDOCK_PLAN_AS_TEXT) fail<ValueError>("a plan has no format numbered ", format);
  return summary + list_steps(graph) + list_memory(plan);
}

}  // namespace opdock::core
