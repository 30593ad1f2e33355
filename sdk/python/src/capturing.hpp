// What the binding may not do by itself inside a captured function, where every read and write must be recorded.
#pragma once

#include <opdock/capture.h>

#include <opdock/tensor.hpp>

namespace opdock::python {

/// On all threads. It spares eager calls the question to the library, and the GIL guards it.
inline constinit int captures_under_way = 0;

inline bool in_capture() { return captures_under_way != 0 && opdock_api->plans->is_capturing() != 0; }

/// False for a placeholder, and inside a capture for every tensor: a replay would not repeat what is done with them.
inline bool has_values_now(const Tensor& tensor) { return !tensor.is_placeholder() && !in_capture(); }

[[noreturn, gnu::cold]] void refuse_reading();

inline void require_values(const Tensor& tensor) {
  if (!has_values_now(tensor)) refuse_reading();
}

/// For another library's array that can only be copied: replays would go on reading that copy.
void refuse_copy_in_capture(const char* why);

}  // namespace opdock::python
