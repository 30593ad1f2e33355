#include "checker/survey.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <opdock/accelerators.hpp>
#include <opdock/spelling.hpp>
#include <utility>

#include "cases/subject.hpp"

namespace opdock::checker {
namespace {

/// The plugin whose kernels are the reference for all others.
constexpr std::string_view kReferencePlugin = "cpu";

template <class T>
bool holds(const std::vector<T>& list, const T& item) {
  return std::ranges::find(list, item) != list.end();
}

bool computes(CandidateInfo::Route route) { return route != CandidateInfo::Route::fallback; }

/// For each layout that the op takes.
std::vector<CandidateInfo> candidates_for(const OpdockOpDef& def, Device device, DType dtype) {
  std::vector<CandidateInfo> all;
  for (const TensorLayout layout : layouts_of(def))
    std::ranges::move(explain(def.name, device, dtype, layout), std::back_inserter(all));
  return all;
}

/// Whether a call can reach a candidate whose route `is_wanted`.
template <class Predicate>
bool has_route(const OpdockOpDef& def, Device device, DType dtype, Predicate is_wanted) {
  return std::ranges::any_of(candidates_for(def, device, dtype),
                             [&](const CandidateInfo& each) { return each.rank >= 0 && is_wanted(each.route); });
}

/// Whether all the ops that a composite reaches compute on the device itself. One that does not take `dtype` is called
/// in some other.
bool stays_on_device(const OpdockOpDef& def, Device device, DType dtype) {
  if ((def.flags & OPDOCK_OP_VIEW) != 0) return true;
  if ((def.flags & OPDOCK_OP_COMPOSITE) == 0) {
    const DTypeSet accepted(def.dtypes);
    return std::ranges::any_of(cases::members(accepted.contains(dtype) ? dtype : accepted),
                               [&](DType each) { return has_route(def, device, each, computes); });
  }
  bool stays = def.uses != nullptr && *def.uses != nullptr;
  for (const char* const* used = def.uses; stays && *used != nullptr; ++used) {
    stays = stays_on_device(Op(*used).def(), device, dtype);
  }
  return stays;
}

/// None for a view, which is the core's alone.
DTypeSet dtypes_staying_on(Device device, const OpdockOpDef& composite) {
  DTypeSet staying{};
  if ((composite.flags & OPDOCK_OP_VIEW) != 0) return staying;
  for (const DType dtype : cases::members(dtypes::all)) {
    if (stays_on_device(composite, device, dtype)) staying = staying | dtype;
  }
  return staying;
}

DTypeSet unserved_dtypes(const OpdockOpDef& def) {
  DTypeSet unserved(def.dtypes);
  for (const Device device : devices_named("")) {
    for (const DType dtype : cases::members(unserved)) {
      if (has_route(def, device, dtype, computes)) unserved = unserved.without(dtype);
    }
  }
  return unserved;
}

/// Notes the dtypes in which the plugin's kernels serve the op, or with `answers_for_parts` its decomposition does.
void find_routes(Share& share, bool answers_for_parts) {
  for (const DType dtype : cases::members(DTypeSet(share.def().dtypes))) {
    for (const CandidateInfo& candidate : candidates_for(share.def(), share.device, dtype)) {
      const bool is_own_kernel =
          candidate.route <= CandidateInfo::Route::widened && candidate.plugin == share.plugin.name;
      const bool by_parts = candidate.route == CandidateInfo::Route::decomposed && answers_for_parts;
      share.has_kernel |= is_own_kernel;
      if ((is_own_kernel || by_parts) && candidate.rank >= 0) share.dtypes = share.dtypes | dtype;
      if (is_own_kernel && candidate.rank < 0) share.obstacle = candidate.reason;
    }
  }
  if (!share.dtypes.empty()) share.obstacle.clear();
}

}  // namespace

PluginInfo open_plugin(const std::string& file_or_name) {
  const bool is_file = file_or_name.find_first_of("/.") != std::string::npos;
  if (is_file) load_plugin(file_or_name);
  const std::vector<PluginInfo> known = plugins();
  std::vector<std::string_view> names;
  for (const PluginInfo& plugin : known) {
    std::error_code missing;
    names.emplace_back(plugin.name);
    if (is_file ? !std::filesystem::equivalent(plugin.path, file_or_name, missing) : plugin.name != file_or_name) {
      continue;
    }
    return is_file ? plugin : open_plugin(plugin.path);
  }
  fail<PluginError>("no plugin is named '", file_or_name, "'", suggest(file_or_name, names));
}

std::vector<PluginInfo> plugins_named(const std::string& file_or_name) {
  return file_or_name.empty() ? plugins(/*load=*/true) : std::vector{open_plugin(file_or_name)};
}

std::vector<Device> devices_named(const std::string& name) {
  if (!name.empty()) return {Device(name.c_str())};
  std::vector<Device> all = devices();
  all.insert(all.begin(), kCpu);
  return all;
}

bool matches(const std::string& pattern, const std::string& name) {
  return pattern.empty() || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// What a plugin brings is what goes when it does.
Survey::Survey(PluginInfo plugin) : plugin_(std::move(plugin)), ops_(list_ops()), devices_(opdock::devices()) {
  const Withdrawal withdrawal(plugin_);
  std::erase_if(ops_, [others = list_ops()](const OpdockOp* op) { return holds(others, op); });
  std::erase_if(devices_, [others = opdock::devices()](Device device) { return holds(others, device); });
}

std::optional<Share> Survey::share_in(const OpdockOp* op, Device device) const {
  Share share{.plugin = plugin_, .op = op, .device = device, .defines_op = holds(ops_, op)};
  const OpdockOpDef& def = share.def();
  const bool answers_for_parts = holds(devices_, device) || (share.defines_op && device.is_cpu());
  if ((def.flags & OPDOCK_OP_COMPOSITE) != 0) {
    if (answers_for_parts) share.dtypes = share.defines_op ? dtypes::all : dtypes_staying_on(device, def);
    return share.dtypes.empty() ? std::nullopt : std::optional(share);
  }
  find_routes(share, answers_for_parts);
  if (share.defines_op && device.is_cpu()) share.unserved = unserved_dtypes(def);
  return share.has_kernel || !(share.dtypes | share.unserved).empty() ? std::optional(share) : std::nullopt;
}

std::vector<Share> Survey::shares_on(Device device) const {
  std::vector<Share> shares;
  for (const OpdockOp* op : list_ops()) {
    if (auto share = share_in(op, device)) shares.push_back(std::move(*share));
  }
  return shares;
}

std::optional<TensorLayout> only_layout_served(const Share& share, DType dtype) {
  std::vector<TensorLayout> layouts = layouts_of(share.def());
  if (layouts.size() == 1 || !share.has_kernel || !share.dtypes.contains(dtype)) return std::nullopt;
  std::erase_if(layouts, [&](TensorLayout layout) {
    return std::ranges::none_of(explain(share.def().name, share.device, dtype, layout), [&](const CandidateInfo& each) {
      return each.rank >= 0 && each.plugin == share.plugin.name;
    });
  });
  return layouts.size() == 1 ? std::optional(layouts.front()) : std::nullopt;
}

bool decomposes_on_cpu(const OpdockOpDef& def) {
  const auto is_by_parts = [](CandidateInfo::Route route) { return route == CandidateInfo::Route::decomposed; };
  return std::ranges::all_of(cases::members(DTypeSet(def.dtypes)),
                             [&](DType dtype) { return has_route(def, kCpu, dtype, is_by_parts); });
}

bool overrides_cpu(const Share& share) {
  return share.device.is_cpu() && !share.defines_op && share.plugin.name != kReferencePlugin;
}

}  // namespace opdock::checker
