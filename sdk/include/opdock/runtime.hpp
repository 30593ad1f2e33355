// Loading plugins, and asking which kernel serves what.
#pragma once

#include <cstdint>
#include <functional>
#include <opdock/op.hpp>
#include <string>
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

/// The candidates in the order tried, then those that are never tried.
inline std::vector<CandidateInfo> explain(const std::string& op, Device device, DType dtype) {
  std::vector<CandidateInfo> list;
  const OpdockCandidateFn add = [](void* context, const OpdockOp* served, const OpdockCandidateInfo* info) {
    static_cast<std::vector<CandidateInfo>*>(context)->emplace_back(served, *info);
  };
  check(opdock_api->explain(Op(op.c_str()).handle(), device, to_c(dtype), add, &list));
  return list;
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
