#include "dispatch/entry.hpp"

#include <bit>
#include <utility>

#include "dispatch/call.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/report.hpp"
#include "dispatch/staging.hpp"
#include "support/messages.hpp"
#include "table/registry.hpp"
#include "tensor/devices.hpp"

namespace opdock::core {
namespace {

template <class Body>
OpdockStatus in_name_of(const OpdockOp& op, Body body) noexcept {
  const OpdockStatus status = guard(body);
  return status == OPDOCK_OK ? status : blame(op.name, status);
}

bool has_any_out(const OpdockOp& op, const OpdockValue* slots) {
  bool any = false;
  for (int index = 0; index < op.def.result_count; ++index) any |= slots[index].kind != OPDOCK_VALUE_DEFAULT;
  if (any && !op.is(OPDOCK_OP_HAS_OUT)) fail<TypeError>("it has no 'out' form");
  return any;
}

void check_outs(const Call& call) {
  for (int index = 0; index < call.op.new_results; ++index) {
    if (!call.has_out(index)) continue;
    const OpdockResultSpec& spec = call.specs[index];
    check_out(call.slots[index], shape_of(spec), static_cast<DType>(spec.dtype), call.device);
    const OpdockTensor* out = call.slots[index].as.tensor;
    for (int earlier = 0; earlier < index && out->numel > 0 && out->data != nullptr; ++earlier) {
      if (call.has_out(earlier) && call.slots[earlier].as.tensor->data == out->data) {
        fail<ValueError>("two 'out' tensors share their memory");
      }
    }
  }
}

const OpdockValue& returned_argument(const Call& call) { return call.args[std::countr_zero(call.op.written_args)]; }

bool has_work(const Call& call) {
  if (call.device.is_meta()) return false;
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

[[noreturn, gnu::cold]] void refuse_for_lack_of_kernel(const Call& call, const Route& route) {
  std::string text = to_text(route.candidates.empty() ? "no kernel serves " : "every kernel declined this call for ",
                             call.dtype, " on ", device_type_name(call.device.type));
  for (const Rejection& rejection : rejections_for(call.op, call.device, call.dtype)) {
    text += (rejection.candidate.kernel == nullptr ? "; the decomposition cannot: " : "; ") + rejection.reason;
  }
  throw PluginError(text + Registry::Access()->describe_refusals());
}

void try_candidates(Call& call) {
  const Route& route = route_for(call.op, call.device, call.dtype);
  for (const Candidate& candidate : route.candidates) {
    if (!serve(call, candidate)) continue;
    if (is_observed())
      report_served(call.op, candidate, call.dtype, static_cast<int>(&candidate - route.candidates.data()));
    return;
  }
  refuse_for_lack_of_kernel(call, route);
}

[[gnu::noinline]] void compose_into_outs(const OpdockOp& op, const OpdockValue* args, OpdockValue* slots) {
  const int count = op.def.result_count;
  OwnedValues produced(count);
  for (int index = 0; index < count; ++index) {
    if (slots[index].kind != OPDOCK_VALUE_DEFAULT) produced[index] = Value(checked_out(slots[index]));
  }
  produced.receive([&](OpdockValue* offered) { return op.def.decompose(args, offered); });
  for (int index = 0; index < count; ++index) {
    if (slots[index].kind == OPDOCK_VALUE_DEFAULT) continue;
    const Tensor& result = read<Tensor>(produced[index]);
    check_out(slots[index], result.shape(), result.dtype(), result.device());
    copy_safely(read<Tensor>(slots[index]), produced[index]);
  }
  for (int index = 0; index < count; ++index) {
    if (slots[index].kind == OPDOCK_VALUE_DEFAULT) slots[index] = std::exchange(produced[index], {});
  }
}

void compose(const OpdockOp& op, const OpdockValue* args, OpdockValue* slots) {
  if (has_any_out(op, slots)) {
    compose_into_outs(op, args, slots);
  } else {
    check(op.def.decompose(args, slots));
  }
  if (is_observed()) {
    report_composed(op, slots->kind == OPDOCK_VALUE_TENSOR ? read<Tensor>(*slots).dtype() : DType::boolean);
  }
}

OpdockStatus call_composite(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                            OpdockValue* slots) noexcept {
  bool ready = count == op->def.arg_count;
  for (int index = 0; ready && index < count; ++index) ready = is_ready(*op, index, args[index]);
  return in_name_of(*op, [&] {
    if (ready) {
      compose(*op, args, slots);
    } else {
      compose(*op, Arguments(*op, args, count).data(), slots);
    }
  });
}

CallFn entry_by_kind(const OpdockOp& op) {
  if (op.is(OPDOCK_OP_COMPOSITE)) return call_composite;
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
  return entry_by_kind(*op)(op, args, count, slots);
}

}  // namespace

OpdockStatus call_in_full(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                          OpdockValue* slots) noexcept {
  return in_name_of(*op, [&] {
    Call call(*op, args, count, slots);
    if (op->is(OPDOCK_OP_ELEMENTWISE)) {
      infer_elementwise(call);
    } else {
      infer_by_rule(call);
    }
    if (has_any_out(*op, slots)) check_outs(call);
    if (has_work(call)) try_candidates(call);
    call.finish();
    if (op->new_results == 0) *slots = share_value(returned_argument(call));
  });
}

CallFn entry_for(const OpdockOp& op) {
  return op.def.deprecated_since != nullptr ? call_deprecated : entry_by_kind(op);
}

}  // namespace opdock::core
