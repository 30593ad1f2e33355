// A plugin that the process knows of, whether or not it loaded.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "loader/manifest.hpp"

struct OpdockOp;

namespace opdock::core {

struct Kernel;

struct Plugin {
  enum class State : std::uint8_t { found, loading, loaded, refused };

  std::filesystem::path path;
  Manifest manifest;
  State state = State::found;
  std::string refusal;
  std::vector<const OpdockOp*> ops;
  std::vector<const Kernel*> kernels;
};

}  // namespace opdock::core
