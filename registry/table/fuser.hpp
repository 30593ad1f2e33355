// A registered fuser.
#pragma once

#include <opdock/fusion.h>

#include <algorithm>
#include <cstdint>
#include <opdock/error.hpp>
#include <string>

#include "table/plugin.hpp"

namespace opdock::core {

struct Fuser {
  /// Throws PluginError for a malformed definition.
  Fuser(const OpdockFuserDef& def, const Plugin& from)
      : fuse(def.fuse), context(def.context), priority(def.priority), plugin(&from) {
    if (def.fuse == nullptr || def.device == nullptr) fail<PluginError>("its fuser needs a device and a fuse function");
    device = def.device;
  }

  /// Whether `other` claims one of the ops that this fuser's plugin does, on its device.
  bool competes_with(const Manifest& other) const {
    const auto& ops = plugin->manifest.ops;
    if (ops.empty()) return other.claims_device(device);
    return std::ranges::any_of(ops, [&](const std::string& op) { return other.serves(op, device); });
  }

  decltype(OpdockFuserDef::fuse) fuse;
  void* context;
  std::int32_t priority;
  const Plugin* plugin;
  std::string device;
};

}  // namespace opdock::core
