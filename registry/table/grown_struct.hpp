// Reading an ABI struct that its writer may know in a shorter or longer form.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace opdock::core {

/// Fields that the writer did not know are zero.
template <class Struct>
Struct read_grown(const Struct* given) {
  Struct whole{};
  std::memcpy(&whole, given, std::min<std::size_t>(given->struct_size, sizeof whole));
  whole.struct_size = sizeof whole;
  return whole;
}

}  // namespace opdock::core
