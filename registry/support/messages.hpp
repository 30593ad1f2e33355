// What the library has to say: each thread's latest error, and warnings.
#pragma once

#include <opdock/opdock.h>

#include <string>
#include <string_view>
#include <vector>

namespace opdock::core {

const char* error_message() noexcept;
OpdockStatus record_error(OpdockStatus status, const char* message) noexcept;

/// Puts "`subject`: " before the latest error, unless it starts so already.
[[gnu::cold]] OpdockStatus blame(std::string_view subject, OpdockStatus status) noexcept;

void write_to_standard_error(const std::string& text) noexcept;

void set_log(OpdockTextFn log, void* context) noexcept;
void warn(const std::string& message);

/// Holds back this thread's warnings while it lives. Make it before taking a lock: the host's log may wait for a thread
/// that wants that lock.
class DeferredWarnings {
 public:
  DeferredWarnings();
  DeferredWarnings(const DeferredWarnings&) = delete;
  DeferredWarnings& operator=(const DeferredWarnings&) = delete;
  ~DeferredWarnings();

 private:
  std::vector<std::string> messages_;
};

}  // namespace opdock::core
