// A registered kernel.
#pragma once

#include <opdock/plugin.h>

#include <cstdint>
#include <opdock/dtype.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "table/layouts.hpp"
#include "table/plugin.hpp"

namespace opdock::core {

struct Kernel {
  /// Throws PluginError for a malformed definition.
  Kernel(const OpdockKernelDef& def, const Plugin& from);

  std::string_view op_name() const { return std::string_view(schema).substr(0, schema.find('(')); }

  /// How many of `op`'s arguments the kernel knows; nothing if it cannot serve `op` as that is now defined.
  std::optional<int> known_arguments(const OpdockOp& op) const;
  /// Why it can serve no call of `op`.
  std::string describe_mismatch(const OpdockOp& op) const;

  OpdockKernelFn run;
  OpdockBlockFn block;
  OpdockTileCopyFn copy;
  void* context;
  std::uint32_t takes;
  DTypeSet dtypes;
  LayoutSet layouts;
  std::int32_t priority;
  const Plugin* plugin;
  std::string schema;
  std::string device;
  std::string variant;
};

}  // namespace opdock::core
