// A cache that hosts can reach by name.
#pragma once

#include <opdock/caches.h>

#include <string>

namespace opdock::core {

struct Cache {
  std::string name;  ///< in full
  std::string unit;
  OpdockCacheDef def;  ///< but for its strings, which may be gone
};

}  // namespace opdock::core
