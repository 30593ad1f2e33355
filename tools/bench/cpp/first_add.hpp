// The line that each start-up program prints once it has its first sum.
#pragma once

#include <fstream>
#include <iostream>
#include <string>

/// The sum, then the peak resident memory in KiB.
inline void report_first_add(float sum) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  std::cout << sum << ' ' << word << '\n' << std::flush;
}
