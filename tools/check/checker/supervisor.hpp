// Has each op checked by a worker of its own, so that no fault can hide or cause another. It loads no plugin itself.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "checker/request.hpp"

namespace opdock::checker {

struct Failure {
  std::string kind;
  std::string message;
  std::string trial;  ///< empty if none had begun
  std::string call;
  std::string command;  ///< repeats it
};

/// The lines of a failure that follow its kind, each starting with `indent`.
std::string describe(const Failure& failure, const std::string& indent);

/// How one op fared on one device. Those two are empty where it is about the plugin as a whole.
struct Finding {
  bool passed() const { return !failure && judged > 0; }

  std::string plugin;
  std::string device{};
  std::string op{};
  std::int64_t judged = 0;  ///< how many trials judged the plugin's work and passed
  double seconds = 0;
  std::string note{};
  std::optional<Failure> failure{};  ///< the first; with none, and nothing judged, the op was skipped
};

struct Listener {
  std::function<void(const Finding& begun, const std::string& trial, std::size_t position, std::size_t count)> on_trial;
  std::function<void(const Finding&)> on_finding;
};

std::vector<Finding> supervise(const Request& request, const Listener& listener);

}  // namespace opdock::checker
