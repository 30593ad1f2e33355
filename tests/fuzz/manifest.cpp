// The input is a plugin's file.
#include "loader/manifest.hpp"

#include <opdock/error.hpp>

#include "target.hpp"

void fuzz(std::string_view input) {
  try {
    const opdock::core::Manifest manifest = opdock::core::read_manifest(file_with(input));
    require_one_line(manifest.name + manifest.version);
    require(!manifest.name.empty(), "a plugin has a name");
  } catch (const opdock::PluginError& refusal) {
    require_one_line(refusal.what());
  }
}
