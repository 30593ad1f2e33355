// One build of a plugin that the process knows of, whether or not it loaded.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "loader/library.hpp"
#include "loader/manifest.hpp"

namespace opdock::core {

struct Offer;

struct Plugin {
  /// `replaced`: a later build of its file has taken its place in the list.
  enum class State : std::uint8_t { found, loading, loaded, refused, unloaded, replaced };

  /// Whether its name is taken.
  bool is_active() const { return state <= State::loaded; }

  std::filesystem::path path;
  FileVersion version;
  Manifest manifest;
  State state = State::found;
  std::string refusal;
  bool lacks_hardware = false;  ///< which is why it was refused
  Offer* offer = nullptr;       ///< once accepted; never freed, since calls and handles may still refer to it
};

}  // namespace opdock::core
