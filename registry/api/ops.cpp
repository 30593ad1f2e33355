// Finding and calling ops.
#include <bit>
#include <vector>

#include "api/entries.hpp"
#include "dispatch/bind.hpp"
#include "dispatch/entry.hpp"
#include "dispatch/report.hpp"
#include "dispatch/watch.hpp"
#include "support/messages.hpp"
#include "table/registry.hpp"
#include "tensor/record.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core::api {

OpdockStatus find_op(const char* name, const OpdockOp** out) {
  return guard([&] {
    const Registry::Access registry;
    const OpdockOp* op = registry->find(required(name, "name"));
    if (op == nullptr) {
      const bool outside = std::string_view(name).find("::") != std::string_view::npos;
      fail<ValueError>("there is no op '", name, "'", outside ? registry->plugins().describe_refusals() : "");
    }
    *out = op;
  });
}

OpdockStatus list_ops(OpdockOpFn visit, void* context) {
  return guard([&] {
    const std::vector<const OpdockOp*> ops = Registry::Access()->list_ops();
    for (const OpdockOp* op : ops) visit(context, op);
  });
}

OpdockStatus call(const OpdockOp* op, const OpdockValue* args, std::int32_t count, OpdockValue* results) {
  if (op == nullptr) return record_error(OPDOCK_VALUE_ERROR, "'op' is null");
  const CallFn entry = op->entry.load(std::memory_order_acquire);
  return is_watched() ? call_watched(entry, op, args, count, results) : entry(op, args, count, results);
}

OpdockStatus call_decomposition(const OpdockOp* op, const OpdockValue* args, std::int32_t count, OpdockValue* results) {
  return guard([&] {
    return call_watched(core::call_decomposition, &current_form_of(*required(op, "op")), args, count, results);
  });
}

OpdockStatus bind(const OpdockOp* op, const OpdockValue* values, std::int32_t positional_count,
                  const char* const* keywords, std::int32_t keyword_count, const OpdockOp** overload,
                  OpdockValue* args) {
  return guard([&] {
    if (positional_count < 0 || keyword_count < 0) fail<ValueError>("a count of arguments is negative");
    const GivenArguments given{.positional = {values, static_cast<std::size_t>(positional_count)},
                               .keywords = {keywords, static_cast<std::size_t>(keyword_count)},
                               .keyword_values = values + positional_count};
    *overload = &core::bind(current_form_of(*required(op, "op")), given, args);
  });
}

OpdockStatus explain(const OpdockOp* op, OpdockDevice device, OpdockDType dtype, OpdockCandidateFn visit,
                     void* context) {
  return explain_layout(op, device, dtype, op != nullptr ? std::countr_zero(op->layouts) : 0, visit, context);
}

OpdockStatus explain_layout(const OpdockOp* op, OpdockDevice device, OpdockDType dtype, std::int32_t layout,
                            OpdockCandidateFn visit, void* context) {
  const OpdockStatus status = guard([&] {
    core::explain(current_form_of(*required(op, "op")), device, checked_dtype(dtype), checked_layout(layout), visit,
                  context);
  });
  return status == OPDOCK_OK || op == nullptr ? status : blame(op->name, status);
}

}  // namespace opdock::core::api
