// Stands in for malloc, its relatives and mmap in the whole process, to count them and make them fail.
#pragma once

#include <cstdint>

namespace opdock::test {

struct Shortage {
  std::int64_t first;      ///< how many allocations succeed before it
  std::int64_t length;     ///< how many then fail
  bool on_device = false;  ///< only the npu plugin's own count, among which is its device's memory
};

/// The system loader, the OpenMP runtime and oneDNN never have a direct call refused: they would end the process.
void begin_shortage(Shortage shortage);
/// How many allocations were asked for since it began.
std::int64_t end_shortage();

/// Blocks and mappings that have not been freed.
std::int64_t live_allocations();

}  // namespace opdock::test
