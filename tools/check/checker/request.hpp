// What `opdock check` is asked to do. Its workers are asked in the same words.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace opdock::checker {

/// An empty text leaves the choice open.
struct Request {
  /// The command line that asks for this, after `opdock`.
  std::vector<std::string> words() const;
  /// That line as a shell takes it.
  std::string command() const;

  std::string plugin;
  std::string device;
  std::string op;  ///< a name, or a pattern with * and ?
  std::string trial;
  std::int64_t elements = 0;  ///< if not 0, replaces the size of `trial`
  bool large = false;         ///< whether to run the slow `large/` trials too
  bool small = false;         ///< whether to run only the trials that a sanitizer gets through quickly
  std::int64_t seed = 0;
  std::int64_t timeout_seconds = kUsualTimeoutSeconds;
  std::vector<std::string> other_plugins;

  static constexpr std::int64_t kUsualTimeoutSeconds = 20;
};

}  // namespace opdock::checker
