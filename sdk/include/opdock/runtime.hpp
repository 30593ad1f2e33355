// Loading plugins, and asking which kernel serves what.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <opdock/op.hpp>
#include <opdock/sparse.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opdock {

/// See OpdockPluginInfo.
struct PluginInfo {
  enum class State : std::uint8_t {
    found = OPDOCK_PLUGIN_FOUND,
    loaded = OPDOCK_PLUGIN_LOADED,
    refused = OPDOCK_PLUGIN_REFUSED,
    unloaded = OPDOCK_PLUGIN_UNLOADED,
    unavailable = OPDOCK_PLUGIN_UNAVAILABLE,
  };

  State state;
  std::string name;
  std::string version;
  std::string path;
  std::string reason;
  int op_count;
  int kernel_count;
};

/// See OpdockCandidateInfo.
struct CandidateInfo {
  enum class Route : std::uint8_t {
    kernel = OPDOCK_ROUTE_KERNEL,
    widened = OPDOCK_ROUTE_WIDENED,
    decomposed = OPDOCK_ROUTE_DECOMPOSED,
    composite = OPDOCK_ROUTE_COMPOSITE,
    fallback = OPDOCK_ROUTE_FALLBACK,
  };

  CandidateInfo(const OpdockOp* served, const OpdockCandidateInfo& info)
      : op(opdock_api->op_def(served)->name),
        route(static_cast<Route>(info.route)),
        plugin(info.plugin),
        variant(info.variant),
        priority(info.priority),
        dtype(static_cast<DType>(info.dtype)),
        rank(info.rank),
        reason(info.reason) {}

  std::string op;
  Route route;
  std::string plugin;
  std::string variant;
  int priority;
  DType dtype;
  int rank;
  std::string reason;
};

inline void set_discovery(bool enabled) { check(opdock_api->set_discovery(enabled ? 1 : 0)); }
inline void discover_plugins(const std::string& path) { check(opdock_api->discover_plugins(path.c_str())); }
inline void load_plugin(const std::string& path) { check(opdock_api->load_plugin(path.c_str())); }
inline void unload_plugin(const std::string& name) { check(opdock_api->unload_plugin(name.c_str())); }

/// With `load`, those that are only found are loaded first.
inline std::vector<PluginInfo> plugins(bool load = false) {
  std::vector<PluginInfo> list;
  const OpdockPluginFn add = [](void* context, const OpdockPluginInfo* info) {
    static_cast<std::vector<PluginInfo>*>(context)->push_back({static_cast<PluginInfo::State>(info->state), info->name,
                                                               info->version, info->path, info->reason, info->op_count,
                                                               info->kernel_count});
  };
  check(opdock_api->list_plugins(load ? 1 : 0, add, &list));
  return list;
}

/// Every overload of every op, sorted by name.
inline std::vector<const OpdockOp*> list_ops() {
  std::vector<const OpdockOp*> list;
  const OpdockOpFn add = [](void* context, const OpdockOp* op) {
    static_cast<std::vector<const OpdockOp*>*>(context)->push_back(op);
  };
  check(opdock_api->list_ops(add, &list));
  return list;
}

/// Those that select the op's kernels: the layouts of its first sparse argument, or else just strided.
inline std::vector<TensorLayout> layouts_of(const OpdockOpDef& def) {
  std::vector<TensorLayout> layouts;
  const auto* next = reinterpret_cast<const std::byte*>(def.args);
  for (int index = 0; index < def.arg_count && layouts.empty(); ++index, next += def.args->struct_size) {
    const std::uint32_t flags = reinterpret_cast<const OpdockArgDef*>(next)->flags;
    if ((flags & OPDOCK_ARG_CSR) != 0) layouts.push_back(TensorLayout::csr);
    if ((flags & OPDOCK_ARG_COO) != 0) layouts.push_back(TensorLayout::coo);
  }
  return layouts.empty() ? std::vector{TensorLayout::strided} : layouts;
}

/// Whether it is a further overload of its op, for sparse tensors.
inline bool is_overload_by_layout(const OpdockOpDef& def) {
  return std::string_view(def.name).find('.') != std::string_view::npos &&
         layouts_of(def).front() != TensorLayout::strided;
}

/// The candidates in the order tried, then those that are never tried. `layout` is that of the first sparse argument,
/// and by default the first that the overload `op` takes.
inline std::vector<CandidateInfo> explain(const std::string& op, Device device, DType dtype,
                                          std::optional<TensorLayout> layout = std::nullopt) {
  std::vector<CandidateInfo> list;
  const OpdockCandidateFn add = [](void* context, const OpdockOp* served, const OpdockCandidateInfo* info) {
    static_cast<std::vector<CandidateInfo>*>(context)->emplace_back(served, *info);
  };
  const OpdockOp* const handle = Op(op.c_str()).handle();
  check(layout ? opdock_api->explain_layout(handle, device, to_c(dtype), static_cast<std::int32_t>(*layout), add, &list)
               : opdock_api->explain(handle, device, to_c(dtype), add, &list));
  return list;
}

/// The name of the first overload, from `op` on, whose kernels are for `layout`.
inline std::string overload_for(const std::string& op, TensorLayout layout) {
  for (const OpdockOp* each = Op(op.c_str()).handle(); each != nullptr; each = opdock_api->next_overload(each)) {
    if (std::ranges::count(layouts_of(*opdock_api->op_def(each)), layout) > 0) return opdock_api->op_def(each)->name;
  }
  fail<TypeError>(op, " takes no ", layout, " tensor");
}

/// From its name, with or without "sparse_".
inline TensorLayout parse_layout(std::string_view text) {
  for (const TensorLayout layout : {TensorLayout::strided, TensorLayout::csr, TensorLayout::coo}) {
    if (name_of(layout) == text || name_of(layout) == to_text("sparse_", text)) return layout;
  }
  fail<ValueError>("there is no layout '", text, "'; there are strided, csr and coo");
}

/// While it lives, tells `notify` what served each call, on the calling thread. There is one observer at a time, and it
/// must outlive the calls that other threads have begun.
class Observer {
 public:
  explicit Observer(std::function<void(const CandidateInfo&)> notify) : notify_(std::move(notify)) {
    const OpdockCandidateFn forward = [](void* context, const OpdockOp* served, const OpdockCandidateInfo* info) {
      guard([&] { static_cast<Observer*>(context)->notify_(CandidateInfo(served, *info)); });
    };
    opdock_api->observe(forward, this);
  }
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer() { opdock_api->observe(nullptr, nullptr); }

 private:
  std::function<void(const CandidateInfo&)> notify_;
};

}  // namespace opdock
