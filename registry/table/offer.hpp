// Running a plugin's initialiser, and collecting what it offers without yet touching the table.
#pragma once

#include <opdock/plugin.h>

#include <memory>
#include <vector>

#include "device/types.hpp"
#include "loader/library.hpp"
#include "table/cache.hpp"
#include "table/fuser.hpp"
#include "table/kernel.hpp"
#include "table/op.hpp"
#include "table/plugin.hpp"

namespace opdock::core {

struct Offer {
  std::vector<std::unique_ptr<OpdockOp>> ops;
  std::vector<std::unique_ptr<Kernel>> kernels;
  std::vector<std::unique_ptr<DeviceType>> devices;
  std::vector<Fuser> fusers;
  std::vector<Cache> caches;
};

/// Throws if the initialiser fails, or offers anything that is malformed or outside the plugin's claims.
std::unique_ptr<Offer> collect_offer(const Plugin& plugin, PluginEntry entry);

}  // namespace opdock::core
