// What the fuzz targets share. Any exception that a target lets out is a fault.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

/// Each target defines this. `input` has no zero byte after it, so that AddressSanitizer sees a read past its end.
void fuzz(std::string_view input);

inline void require(bool promise_holds, const char* promise) {
  if (!promise_holds) throw std::logic_error(promise);
}

inline void require_one_line(std::string_view message) {
  require(!message.empty() && std::ranges::none_of(message, [](unsigned char letter) { return letter < ' '; }),
          "a message is one line, with no control characters");
}

/// The path of a file in memory, which holds `content` until the next call.
inline const char* file_with(std::string_view content) {
  static const int descriptor = memfd_create("input", MFD_CLOEXEC);
  static const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  require(std::cmp_equal(pwrite(descriptor, content.data(), content.size(), 0), content.size()) &&
              ftruncate(descriptor, static_cast<off_t>(content.size())) == 0,
          "the input can be written");
  return path.c_str();
}
