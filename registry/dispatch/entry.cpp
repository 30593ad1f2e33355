#include "dispatch/entry.hpp"

#include "dispatch/report.hpp"
#include "hooks/trace.hpp"
#include "support/messages.hpp"
#include "table/registry.hpp"
#include "table/routes.hpp"

namespace opdock::core {
namespace {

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

}  // namespace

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
