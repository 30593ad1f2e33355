#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <opdock/error.hpp>
#include <string>
#include <vector>

#include "runtime/device.hpp"

namespace opdock::gpu {
namespace {

constinit std::atomic<const char*> why_unusable = nullptr;

/// Never freed, since tensors may be released during exit.
const std::vector<vendor::Properties>& devices() {
  static const auto* const found = [] {
    int count = 0;
    if (const std::string reason = vendor::find_devices(&count); !reason.empty()) throw DeviceError(reason);
    std::vector<vendor::Properties> list(count);
    for (int index = 0; index < count; ++index) {
      check(vendor::read_properties(index, &list[index]), "reading a device's properties");
    }
    pthread_atfork(nullptr, nullptr,
                   [] { why_unusable = "in a process forked after it was loaded; spawn one instead"; });
    // The runtime has registered its own teardown by now, so this runs before that.
    std::atexit([] { why_unusable = "while the process is exiting"; });
    return new std::vector(std::move(list));
  }();
  return *found;
}

}  // namespace

void throw_vendor_error(vendor::Status status, const char* action) {
  vendor::take_error();
  throw_error(vendor::is_out_of_memory(status) ? OPDOCK_MEMORY_ERROR : OPDOCK_DEVICE_ERROR,
              to_text(action, " failed: ", vendor::error_text(status)));
}

int device_count() { return static_cast<int>(devices().size()); }

const vendor::Properties& properties(int index) { return devices()[index]; }

DeviceScope::DeviceScope(int index) {
  if (const char* when = why_unusable.load(std::memory_order_relaxed)) {
    fail<DeviceError>(vendor::identity().device_name, " cannot be used ", when);
  }
  if (device_count() == 1) return;
  check(vendor::enter_device(index, &previous_), "selecting the device");
  entered_ = true;
}

}  // namespace opdock::gpu
