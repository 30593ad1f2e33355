#include "table/kernel.hpp"

#include <algorithm>
#include <limits>
#include <opdock/error.hpp>

#include "table/op.hpp"

namespace opdock::core {
namespace {

const char* or_empty(const char* text) { return text != nullptr ? text : ""; }

/// "NAME(ARGS" and ") -> RESULTS".
std::pair<std::string_view, std::string_view> split_schema(std::string_view schema) {
  const std::size_t end = std::min(schema.find(") -> "), schema.size());
  return {schema.substr(0, end), schema.substr(end)};
}

/// Empty for a layout that this library does not know.
LayoutSet layouts_served_by(const OpdockKernelDef& def) {
  if (def.layout == OPDOCK_LAYOUT_STRIDED) return std::numeric_limits<LayoutSet>::max();
  return def.layout == OPDOCK_LAYOUT_CSR || def.layout == OPDOCK_LAYOUT_COO ? layout_bit(def.layout) : 0;
}

bool is_of_right_kind(const Kernel& kernel, const OpdockOp& op) {
  if (op.is(OPDOCK_OP_COMPOSITE)) return false;
  if (kernel.block != nullptr) return op.is(OPDOCK_OP_ELEMENTWISE);
  return kernel.device != "cpu" || (kernel.copy != nullptr) == op.is_copy;
}

}  // namespace

Kernel::Kernel(const OpdockKernelDef& def, const Plugin& from)
    : run(def.run),
      block(def.block),
      copy(def.copy),
      context(def.context),
      takes(def.takes),
      dtypes(DTypeSet(def.dtypes) & dtypes::all),
      layouts(layouts_served_by(def)),
      priority(def.priority),
      plugin(&from),
      schema(or_empty(def.schema)),
      device(or_empty(def.device)),
      variant(or_empty(def.variant)) {
  const auto require = [&](bool condition, const char* need) {
    if (!condition) fail<PluginError>("its kernel for '", op_name(), "' needs ", need);
  };
  require(schema.find('(') != std::string::npos, "a schema such as \"relu(Tensor input) -> Tensor\"");
  require(!device.empty(), "a device");
  require(def.dtypes != 0, "a dtype");
  require(layouts != 0, "a layout that this library knows");
  require(int{run != nullptr} + int{block != nullptr} + int{copy != nullptr} == 1, "just one of run, block and copy");
  require(run != nullptr || device == "cpu", "a run function: block and copy functions are for the cpu");
}

std::optional<int> Kernel::known_arguments(const OpdockOp& op) const {
  if (!is_of_right_kind(*this, op) || (layouts & op.layouts) == 0) return std::nullopt;
  if (schema == op.def.schema) return op.def.arg_count;

  const auto [old_args, old_results] = split_schema(schema);
  const auto [new_args, new_results] = split_schema(op.def.schema);
  if (old_results != new_results || !new_args.starts_with(to_text(old_args, ", "))) return std::nullopt;
  const int known = static_cast<int>(std::ranges::count(old_args, ',')) + 1;
  if (known > op.def.arg_count) return std::nullopt;
  const bool rest_have_defaults = std::all_of(op.args.begin() + known, op.args.end(), [](const OpdockArgDef& arg) {
    return arg.default_value.kind != OPDOCK_VALUE_DEFAULT;
  });
  return rest_have_defaults ? std::optional(known) : std::nullopt;
}

std::string Kernel::describe_mismatch(const OpdockOp& op) const {
  if (op.is(OPDOCK_OP_COMPOSITE)) return to_text(op.def.name, " is a composite of other ops, and takes no kernels");
  if (!is_of_right_kind(*this, op)) {
    return to_text("the kernel for ", op.def.name, " must be a ", op.is_copy ? "copy" : "run", " function");
  }
  if ((layouts & op.layouts) == 0) return to_text("the kernel is for a layout that ", op.def.name, " does not take");
  if (known_arguments(op))
    return to_text("the kernel for ", op.def.name, " is for ", dtypes, ", and the op takes ", op.dtypes());
  return to_text("the kernel was built for ", schema, ", and the op is now ", op.def.schema);
}

}  // namespace opdock::core
