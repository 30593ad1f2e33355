// Running a plugin's initialiser, and collecting what it offers without yet touching the table.
#pragma once

#include <opdock/plugin.h>

#include <filesystem>
#include <memory>
#include <vector>

#include "table/kernel.hpp"
#include "table/op.hpp"
#include "table/plugin.hpp"

namespace opdock::core {

using PluginEntry = OpdockStatus (*)(const OpdockApi*, OpdockRegistrar*);

/// Maps the library for good: its code may be running, or own a tensor's deleter, at any later time.
PluginEntry open_library(const std::filesystem::path& file);

struct Offer {
  std::vector<std::unique_ptr<OpdockOp>> ops;
  std::vector<std::unique_ptr<Kernel>> kernels;
};

/// Throws if the initialiser fails, or offers anything that is malformed or outside the plugin's claims.
Offer collect_offer(const Plugin& plugin, PluginEntry entry);

}  // namespace opdock::core
