#include "capture/plan.hpp"

namespace opdock::core {

std::string describe(const OpdockPlan& plan, std::int32_t /*format*/) {
  std::string text;
  for (const Step& step : plan.replayer().graph().steps) {
    text += to_text(static_cast<int>(step.kind), " ");
    if (step.op != nullptr) text += step.op->name;
    if (step.fusion != nullptr) text += step.fusion->name();
    for (const Use& use : step.uses) text += to_text(use.writes ? " ->%" : " %", use.storage, use.view.shape());
    text += '\n';
  }
  return text;
}

}  // namespace opdock::core
