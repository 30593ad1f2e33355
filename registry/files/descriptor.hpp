// File descriptors, and the errors of system calls on them.
#pragma once

#include <unistd.h>

#include <bit>
#include <cerrno>
#include <opdock/error.hpp>

#include "support/system_errors.hpp"

namespace opdock::core {

static_assert(std::endian::native == std::endian::little, "tensor files are read and written in the machine's order");

/// Makes a system call, again if a signal interrupts it. Throws FileError or MemoryError if it fails.
template <class Call>
auto system_call(Call call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) fail_with_errno<FileError>(errno);
  }
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace opdock::core
