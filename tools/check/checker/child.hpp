// This program run afresh, as a worker whose messages are read line by line.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "checker/trial.hpp"

namespace opdock::checker {

/// What it prints goes to standard error, so that a plugin's chatter cannot spoil a report.
class Child {
 public:
  Child(const std::vector<std::string>& words, std::chrono::seconds patience);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills the process if it still runs.
  ~Child();

  /// None once the process has ended well. Throws a Fault if it crashes, or stays silent past its patience.
  std::optional<std::string> read_line();

 private:
  void await_end();

  std::chrono::seconds patience_;
  pid_t process_ = 0;
  int messages_ = -1;
  std::string unread_;
};

}  // namespace opdock::checker
