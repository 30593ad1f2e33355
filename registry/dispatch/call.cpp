#include "dispatch/call.hpp"

#include <bit>

#include "device/types.hpp"
#include "dispatch/by_layout.hpp"
#include "dispatch/entry.hpp"
#include "dispatch/outs.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/report.hpp"
#include "dispatch/shadow.hpp"
#include "hooks/capture.hpp"
#include "hooks/trace.hpp"
#include "random/generator.hpp"
#include "support/messages.hpp"
#include "table/registry.hpp"

namespace opdock::core {
namespace {

void check_outs(const Call& call) {
  for (int index = 0; index < call.op.new_results; ++index) {
    if (!call.has_out(index)) continue;
    const OpdockResultSpec& spec = call.specs[index];
    check_out(call.slots[index], shape_of(spec), static_cast<DType>(spec.dtype), call.device);
  }
}

const OpdockValue& returned_argument(const Call& call) { return call.args[std::countr_zero(call.op.written_args)]; }

bool has_work(const Call& call) {
  if (call.device.is_meta()) return false;
  if (call.op.is(OPDOCK_OP_COLLECTIVE)) return true;
  bool any = false;
  if (call.op.new_results == 0) {
    for_each_tensor(returned_argument(call), [&](const Tensor& tensor) { any |= tensor.numel() > 0; });
  }
  for (int index = 0; index < call.op.new_results; ++index) {
    bool filled = true;
    for (const std::int64_t size : shape_of(call.specs[index])) filled &= size != 0;
    any |= filled;
  }
  return any;
}

[[noreturn, gnu::cold]] void refuse_for_lack_of_kernel(const Call& call) {
  current_form_of(call.op);  // The likelier cause: its plugin has just been unloaded.
  fail<PluginError>(route_for(call.op, call.device, call.dtype, call.layout()).candidates.empty()
                        ? "no kernel serves "
                        : "every kernel declined this call for ",
                    call.op.layout_arg < 0 ? "" : to_text(call.layout(), " "), call.dtype, " on ",
                    device_type_name(call.device.type),
                    describe_rejections(call.op, call.device, call.dtype, call.layout()),
                    Registry::Access()->plugins().describe_refusals());
}

/// Other processes would take a collective op's second run for their next call.
bool wants_shadow(const Call& call, const Candidate& candidate) {
  return !call.device.is_cpu() && candidate.kernel != nullptr && is_shadowing() && recording == nullptr &&
         !call.op.is(OPDOCK_OP_COLLECTIVE);
}

void try_candidates(Call& call) {
  serve_by_first_of(call, route_for(call.op, call.device, call.dtype, call.layout()).candidates);
}

/// A capture leaves the step to the replay.
void step_generator(Call& call) {
  OpdockValue& generator = call.args[call.op.generator_arg];
  if (!is_left_to_replay(generator.kind == OPDOCK_VALUE_GENERATOR ? generator.as.generator : nullptr)) {
    generator = take_step(generator);
  } else if (!has_work(call)) {
    record_draw(generator);
  }
}

/// `compute(call)` fills the results.
template <class Compute>
OpdockStatus make_call(const OpdockOp& op, const OpdockValue* args, std::int32_t count, OpdockValue* slots,
                       Compute compute) noexcept {
  return in_name_of(op, [&] {
    Call call(op, args, count, slots);
    if (op.is(OPDOCK_OP_ELEMENTWISE)) {
      infer_elementwise(call);
    } else {
      infer_by_rule(call);
    }
    if (has_any_out(op, slots)) check_outs(call);
    if (op.generator_arg >= 0 && !call.device.is_meta()) step_generator(call);
    if (has_work(call)) compute(call);
    call.finish();
    if (op.new_results == 0) *slots = share_value(returned_argument(call));
  });
}

}  // namespace

void serve_by_first_of(Call& call, std::span<const Candidate> candidates) {
  for (const Candidate& candidate : candidates) {
    if (is_tracing()) note_candidate(call.op, candidate, call.device, call.dtype);
    if (!(wants_shadow(call, candidate) ? serve_with_shadow(call, candidate) : serve(call, candidate))) {
      if (is_tracing()) note_declined();
      continue;
    }
    if (is_observed()) report_served(call.op, candidate, call.dtype, static_cast<int>(&candidate - candidates.data()));
    return;
  }
  refuse_for_lack_of_kernel(call);
}

[[gnu::noinline]] OpdockStatus call_in_full(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                            OpdockValue* slots) noexcept {
  if (has_foreign_layout(*op, args, count)) return call_by_layout(op, args, count, slots);
  return make_call(*op, args, count, slots, [](Call& call) { try_candidates(call); });
}

OpdockStatus call_decomposition(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                OpdockValue* slots) noexcept {
  if (op->is(OPDOCK_OP_COMPOSITE)) return call_composite(op, args, count, slots);
  if (op->def.decompose == nullptr) return blame(op->name, record_error(OPDOCK_VALUE_ERROR, "it is a primitive"));
  return make_call(*op, args, count, slots, [](Call& call) {
    const Candidate parts{.kernel = nullptr, .dtype = widened(call.dtype), .known_arguments = call.op.def.arg_count};
    if (is_tracing()) note_candidate(call.op, parts, call.device, call.dtype);
    serve(call, parts);
  });
}

}  // namespace opdock::core
