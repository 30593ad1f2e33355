// How far long work has come.
#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <opdock/error.hpp>
#include <string>

namespace opdock::cli {

/// One line on standard error that is rewritten as the work goes on, if that is a terminal.
class ProgressLine {
 public:
  void show(std::size_t done, std::size_t count, const std::string& activity) {
    const auto now = std::chrono::steady_clock::now();
    if (!on_terminal_ || now < due_) return;
    due_ = now + std::chrono::milliseconds(50);
    std::cerr << kErase + to_text("[", done + 1, "/", count, "] ", activity).substr(0, kWidth);
  }

  void clear() {
    if (on_terminal_) std::cerr << kErase;
    due_ = {};
  }

 private:
  static constexpr const char* kErase = "\r\033[K";
  static constexpr std::size_t kWidth = 79;

  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace opdock::cli
