// The table of <opdock/capture.h>.
#include "api/entries.hpp"
#include "capture/plan.hpp"
#include "hooks/capture.hpp"
#include "hooks/trace.hpp"
#include "support/grown_struct.hpp"

namespace opdock::core::api {
namespace {

std::span<const Tensor> checked_tensors(OpdockTensor* const* tensors, std::int32_t count, const char* name) {
  if (count < 0) fail<ValueError>("the count of '", name, "' is negative");
  if (count > 0 && std::count(required(tensors, name), tensors + count, nullptr) > 0) {
    fail<ValueError>("'", name, "' holds null");
  }
  return {reinterpret_cast<const Tensor*>(tensors), static_cast<std::size_t>(count)};
}

OpdockStatus capture_plan(OpdockCapturedFn function, void* context, OpdockTensor* const* examples, std::int32_t count,
                          const OpdockCaptureOptions* given, OpdockPlan** out) {
  return guard([&] {
    OptionalSpan span;
    if (is_tracing()) begin_span(span, SpanKind::capture);
    required(out, "out");
    const OpdockCaptureOptions options = given != nullptr ? read_grown(given) : OpdockCaptureOptions{};
    *out = capture(required(function, "function"), context, checked_tensors(examples, count, "examples"),
                   checked_tensors(options.constants, options.constant_count, "constants"),
                   (options.flags & OPDOCK_CAPTURE_NO_FUSION) == 0)
               .release();
  });
}

OpdockStatus replay_plan(const OpdockPlan* plan, OpdockTensor* const* inputs, std::int32_t count,
                         OpdockTensor** results) {
  return guard([&] {
    if (required(plan, "plan")->info().result_count > 0) required(results, "results");
    OptionalSpan span;
    if (is_tracing()) begin_span(span, SpanKind::replay);
    plan->replay(checked_tensors(inputs, count, "inputs"), results);
  });
}

OpdockStatus plan_info(const OpdockPlan* plan, OpdockPlanInfo* info) {
  return guard([&] {
    const OpdockPlanInfo& known = required(plan, "plan")->info();
    write_grown(required(info, "info"), known);
  });
}

OpdockStatus describe_plan(const OpdockPlan* plan, std::int32_t format, OpdockTextFn visit, void* context) {
  return guard([&] { required(visit, "visit")(context, describe(*required(plan, "plan"), format).c_str()); });
}

}  // namespace

constinit const OpdockPlanApi kPlans{
    .struct_size = sizeof(OpdockPlanApi),
    .capture = capture_plan,
    .replay = replay_plan,
    .destroy = [](OpdockPlan* plan) { delete plan; },
    .info = plan_info,
    .describe = describe_plan,
    .is_capturing = []() -> std::int32_t { return capturing != nullptr ? 1 : 0; },
};

}  // namespace opdock::core::api
