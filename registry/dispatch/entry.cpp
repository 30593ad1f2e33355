#include "dispatch/entry.hpp"

#include <bit>
#include <utility>

#include "device/types.hpp"
#include "dispatch/by_layout.hpp"
#include "dispatch/call.hpp"
#include "dispatch/copies.hpp"
#include "dispatch/decompose.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/report.hpp"
#include "dispatch/shadow.hpp"
#include "hooks/capture.hpp"
#include "hooks/trace.hpp"
#include "random/generator.hpp"
#include "support/messages.hpp"
#include "table/registry.hpp"
#include "tensor/layout.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {
namespace {

template <class Body>
OpdockStatus in_name_of(const OpdockOp& op, Body body) noexcept {
  const OpdockStatus status = guard(body);
  return status == OPDOCK_OK ? status : blame(op.name, status);
}

[[gnu::noinline]] void check_outs_lie_apart(const OpdockOp& op, const OpdockValue* slots) {
  for (int index = 1; index < op.def.result_count; ++index) {
    for (int earlier = 0; earlier < index; ++earlier) {
      if (slots[index].kind == OPDOCK_VALUE_DEFAULT || slots[earlier].kind == OPDOCK_VALUE_DEFAULT) continue;
      if (surely_overlap(checked_out(slots[earlier]), checked_out(slots[index]))) {
        fail<ValueError>("two 'out' tensors share their memory");
      }
    }
  }
}

bool has_any_out(const OpdockOp& op, const OpdockValue* slots) {
  bool any = false;
  for (int index = 0; index < op.def.result_count; ++index) any |= slots[index].kind != OPDOCK_VALUE_DEFAULT;
  if (any && !op.is(OPDOCK_OP_HAS_OUT)) fail<TypeError>("it has no 'out' form");
  if (any && op.def.result_count > 1) check_outs_lie_apart(op, slots);
  return any;
}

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

[[gnu::noinline]] void compose_into_outs(const OpdockOp& op, const OpdockValue* args, OpdockValue* slots) {
  const int count = op.def.result_count;
  OwnedValues produced(count);
  for (int index = 0; index < count; ++index) {
    if (slots[index].kind != OPDOCK_VALUE_DEFAULT) produced.offer(index, checked_out(slots[index]));
  }
  produced.receive([&](OpdockValue* offered) { return decompose(op, args, offered); });
  std::uint32_t unwritten = 0;
  for (int index = 0; index < count; ++index) {
    if (slots[index].kind == OPDOCK_VALUE_DEFAULT) continue;
    const Tensor& result = read<Tensor>(produced[index]);
    if (result.handle() == slots[index].as.tensor) continue;
    require_strided(*result.handle(), "be written to a strided 'out'");
    check_out(slots[index], result.shape(), result.dtype(), result.device());
    unwritten |= 1U << index;
  }
  for_each_bit(unwritten, [&](int index) { copy_safely(read<Tensor>(slots[index]), produced[index]); });
  for (int index = 0; index < count; ++index) {
    if (slots[index].kind == OPDOCK_VALUE_DEFAULT) slots[index] = std::exchange(produced[index], {});
  }
}

/// The in-place form of an op that keeps its argument's entries, and changes their values.
[[gnu::noinline]] void compose_into_sparse_out(const OpdockOp& op, const OpdockValue* args, const OpdockValue& slot) {
  OwnedValues produced(1);
  produced.receive([&](OpdockValue* slots) { return decompose(op, args, slots); });
  const Tensor& result = read<Tensor>(produced[0]);
  if (slot.kind != OPDOCK_VALUE_TENSOR || parts_of(slot.as.tensor) == nullptr ||
      !share_indices(result, read<Tensor>(slot))) {
    fail<TypeError>(
        "a sparse result can only be written to a tensor whose indices it shares; use the form that returns a new one");
  }
  const Value values(read<Tensor>(slot).values());
  check_out(values, result.values().shape(), result.dtype(), result.device());
  copy_safely(read<Tensor>(values), Value(result.values()));
}

void compose(const OpdockOp& op, const OpdockValue* args, OpdockValue* slots) {
  if (slots->kind != OPDOCK_VALUE_DEFAULT && op.def.result_count == 1 && layouts_of(op.results.front()) != kStrided) {
    compose_into_sparse_out(op, args, *slots);
  } else if (has_any_out(op, slots)) {
    compose_into_outs(op, args, slots);
  } else {
    check(decompose(op, args, slots));
  }
  if (is_observed()) {
    report_composed(op, slots->kind == OPDOCK_VALUE_TENSOR ? read<Tensor>(*slots).dtype() : DType::boolean);
  }
}

[[gnu::noinline]] OpdockStatus call_composite_in_full(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                                      OpdockValue* slots) noexcept {
  if (has_foreign_layout(*op, args, count)) return call_by_layout(op, args, count, slots);
  return in_name_of(*op, [&] { compose(*op, Arguments(*op, args, count).data(), slots); });
}

OpdockStatus call_composite(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                            OpdockValue* slots) noexcept {
  bool plain = count == op->def.arg_count && op->def.result_count == 1 && slots->kind == OPDOCK_VALUE_DEFAULT;
  for (int index = 0; plain && index < count; ++index) plain = is_ready(*op, index, args[index]);
  if (!plain) return call_composite_in_full(op, args, count, slots);
  const OpdockStatus status = decompose(*op, args, slots);
  return status == OPDOCK_OK ? status : blame(op->name, status);
}

CallFn entry_by_kind(const OpdockOp& op) {
  if (op.is(OPDOCK_OP_COMPOSITE)) return call_composite;
  if (op.is_copy) return copy_directly;
  return op.is(OPDOCK_OP_ELEMENTWISE) ? call_directly : call_in_full;
}

OpdockStatus call_deprecated(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                             OpdockValue* slots) noexcept {
  if (!op->warned_of_deprecation.test_and_set()) {
    guard([&] {
      warn(to_text(op->name, " is deprecated since ", op->def.deprecated_since, "; use ",
                   op->def.replacement != nullptr ? op->def.replacement : "another op"));
    });
  }
  return reporting_form_of(entry_by_kind(*op))(op, args, count, slots);
}

OpdockStatus call_successor(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                            OpdockValue* slots) noexcept {
  // A replay goes on with the op that it captured.
  if (UnloadedKernelsAllowed::depth > 0) return reporting_form_of(entry_by_kind(*op))(op, args, count, slots);
  return in_name_of(*op, [&] {
    const OpdockOp& current = current_form_of(*op);
    return reporting_form_of(current.entry.load(std::memory_order_acquire))(&current, args, count, slots);
  });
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

CallFn reporting_form_of(CallFn entry) {
  if (!is_observed() && !is_tracing()) return entry;
  if (entry == call_composite) return call_composite_in_full;
  return entry == call_directly || entry == copy_directly ? call_in_full : entry;
}

CallFn entry_for(const OpdockOp& op) {
  if (op.current.load(std::memory_order_relaxed) != &op) return call_successor;
  return op.def.deprecated_since != nullptr ? call_deprecated : entry_by_kind(op);
}

}  // namespace opdock::core
