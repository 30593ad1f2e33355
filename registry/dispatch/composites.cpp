// Calls of composites, which have no shape rule and no kernels: their function gives the results.
#include <utility>

#include "dispatch/arguments.hpp"
#include "dispatch/by_layout.hpp"
#include "dispatch/copies.hpp"
#include "dispatch/decompose.hpp"
#include "dispatch/entry.hpp"
#include "dispatch/outs.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/report.hpp"
#include "support/messages.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {
namespace {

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

}  // namespace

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

}  // namespace opdock::core
