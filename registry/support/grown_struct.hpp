// ABI structs that the other side may know in a shorter or longer form.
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

/// Fills as much of `out` as its owner knows of, and leaves in its `struct_size` how much that was.
template <class Struct>
void write_grown(Struct* out, Struct whole) {
  whole.struct_size = std::min<decltype(whole.struct_size)>(out->struct_size, sizeof whole);
  std::memcpy(out, &whole, whole.struct_size);
}

}  // namespace opdock::core
