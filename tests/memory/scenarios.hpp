// What out_of_memory makes short of memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <opdock/tensor.hpp>
#include <string_view>
#include <vector>

namespace opdock::test {

/// It gives the same result each time, also after a run that failed.
using Action = std::function<Tensor()>;

struct Scenario {
  enum class Kind : std::uint8_t {
    host,
    loader,  ///< the action is not tried out first, and `prepare` runs in each process
    device,  ///< likewise, since the device's threads do not survive a fork
  };

  std::string_view name;
  Kind kind;
  /// Runs with all the memory that it wants, and may write in `folder`.
  Action (*prepare)(const std::filesystem::path& folder);
};

std::vector<Scenario> scenarios();

}  // namespace opdock::test
