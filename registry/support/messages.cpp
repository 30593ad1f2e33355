#include "support/messages.hpp"

#include <cstdio>
#include <mutex>
#include <new>
#include <opdock/error.hpp>

#include "support/fork.hpp"
#include "support/per_thread.hpp"

namespace opdock::core {
namespace {

struct LatestError {
  std::string message;
};
constinit thread_local bool had_no_memory_for_error = false;

struct Log {
  OpdockTextFn write = [](void* /*context*/, const char* text) { (void)std::fprintf(stderr, "opdock: %s\n", text); };
  void* context = nullptr;
};

constinit ForkSafeMutex log_mutex;
constinit Log current_log;

/// Those of the outermost DeferredWarnings, if there is one.
constinit thread_local std::vector<std::string>* deferred_messages = nullptr;

void write_to_log(const std::string& message) noexcept {
  std::unique_lock lock(log_mutex);
  const Log log = current_log;
  lock.unlock();
  if (log.write != nullptr) log.write(log.context, message.c_str());
}

/// False if there is no memory for it.
template <class Edit>
bool edit_latest_error(Edit edit) noexcept {
  auto* latest = per_thread<LatestError>();
  if (latest == nullptr) return false;
  try {
    edit(latest->message);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace

const char* error_message() noexcept {
  if (had_no_memory_for_error) return "out of memory";
  const LatestError* latest = per_thread<LatestError>();
  return latest == nullptr || latest->message.empty() ? "no cause was recorded" : latest->message.c_str();
}

OpdockStatus record_error(OpdockStatus status, const char* message) noexcept {
  had_no_memory_for_error =
      !edit_latest_error([&](std::string& latest) { latest = message != nullptr ? message : ""; });
  return status;
}

OpdockStatus blame(std::string_view subject, OpdockStatus status) noexcept {
  edit_latest_error([&](std::string& latest) {
    const std::string prefix = to_text(subject, ": ");
    if (!latest.starts_with(prefix)) latest = prefix + error_message();
  });
  // A plugin's function may return any number, and a host gets only those that it knows.
  return status >= OPDOCK_TYPE_ERROR && status <= OPDOCK_FILE_ERROR ? status : OPDOCK_PLUGIN_ERROR;
}

void write_to_standard_error(const std::string& text) noexcept { (void)std::fputs(text.c_str(), stderr); }

void set_log(OpdockTextFn log, void* context) noexcept {
  const std::scoped_lock lock(log_mutex);
  current_log = {.write = log, .context = context};
}

void warn(const std::string& message) {
  if (deferred_messages != nullptr) {
    deferred_messages->push_back(message);
  } else {
    write_to_log(message);
  }
}

DeferredWarnings::DeferredWarnings() {
  if (deferred_messages == nullptr) deferred_messages = &messages_;
}

DeferredWarnings::~DeferredWarnings() {
  if (deferred_messages != &messages_) return;
  deferred_messages = nullptr;
  for (const std::string& message : messages_) write_to_log(message);
}

}  // namespace opdock::core
