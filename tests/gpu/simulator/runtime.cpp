// The vendor's runtime of the simulator. Work is done as soon as it is queued, unless it is captured.
#include <opdock/plugin.h>
#include <sys/mman.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/vendor.hpp"
#include "simulator/capture.hpp"
#include "simulator/memory.hpp"

namespace opdock::gpu::sim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kAlignment = 256;
/// Larger allocations are mapped and not poisoned, so that only the pages that a test touches cost anything.
constexpr std::size_t kLargestOnHeap = std::size_t{64} << 20;

thread_local std::string latest_misuse;
constinit std::atomic<bool> streams_held_up = false;

struct Allocations {
  std::mutex mutex;
  std::map<const void*, std::size_t, std::greater<>> sizes;
};

/// Never freed, since tensors may be released during exit.
Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

}  // namespace

std::int64_t setting(const char* name) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
}

int misuse(std::string reason) {
  latest_misuse = std::move(reason);
  return kMisuse;
}

void hold_up_streams(bool held) {
  streams_held_up = held;
  streams_held_up.notify_all();
}

Range allocation_at(const void* address) {
  const std::scoped_lock lock(allocations().mutex);
  const auto found = allocations().sizes.lower_bound(address);
  if (found == allocations().sizes.end()) return {};
  return {reinterpret_cast<std::uintptr_t>(found->first), found->second};
}

}  // namespace opdock::gpu::sim

namespace opdock::gpu::vendor {

Identity identity() { return {"sim", static_cast<std::int32_t>(sim::setting("OPDOCK_SIM_DLPACK_TYPE"))}; }

std::string error_text(Status status) { return is_out_of_memory(status) ? "out of memory" : sim::latest_misuse; }
bool is_out_of_memory(Status status) { return status == sim::kOutOfMemory; }
Status take_error() { return 0; }

std::string find_devices(int* count) {
  *count = 2;
  return {};
}

Status read_properties(int index, Properties* properties) {
  properties->multiprocessors = index == 0 ? 4 : 3;
  properties->threads_per_multiprocessor = 2048;
  properties->shared_bytes_per_block = 48 << 10;
  properties->warp_size = index == 0 ? 32 : 64;
  properties->memory_bytes = 64;  // too little to cache: each tensor is a fresh and poisoned heap block
  return 0;
}

Status enter_device(int /*index*/, std::intptr_t* /*previous*/) { return 0; }
void leave_device(std::intptr_t /*previous*/) {}

Status allocate(void** memory, std::size_t bytes) {
  if (const Status status = sim::forbid_in_strict_capture("an allocation")) return status;
  if (bytes > sim::kLargestOnHeap) {
    *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (*memory == MAP_FAILED) return sim::kOutOfMemory;
  } else {
    if (posix_memalign(memory, sim::kAlignment, bytes) != 0) return sim::kOutOfMemory;
    std::memset(*memory, sim::kPoison, bytes);
  }
  const std::scoped_lock lock(sim::allocations().mutex);
  sim::allocations().sizes[*memory] = bytes;
  return 0;
}

Status free(void* memory) {
  if (const Status status = sim::forbid_in_capture("freeing memory")) return status;
  const std::scoped_lock lock(sim::allocations().mutex);
  const auto allocation = sim::allocations().sizes.extract(memory);
  if (!allocation) return sim::misuse("that memory is not the device's");
  if (allocation.mapped() > sim::kLargestOnHeap) {
    munmap(memory, allocation.mapped());
  } else {
    std::free(memory);
  }
  return 0;
}

Status allocate_pinned(void** memory, std::size_t bytes) { return allocate(memory, bytes); }
Status free_pinned(void* memory) { return free(memory); }

Status copy(void* to, const void* from, std::size_t bytes, std::int32_t direction, void* stream) {
  return sim::enqueue(stream, [=] {
    if ((direction != OPDOCK_COPY_TO_HOST && !sim::allocation_at(to).holds(to, bytes)) ||
        (direction != OPDOCK_COPY_TO_DEVICE && !sim::allocation_at(from).holds(from, bytes))) {
      return sim::misuse("the range lies outside the device's memory");
    }
    std::memcpy(to, from, bytes);
    return 0;
  });
}

Status copy_from_peer(void* to, int /*to_index*/, const void* from, int /*from_index*/, std::size_t bytes,
                      void* stream) {
  return copy(to, from, bytes, OPDOCK_COPY_ON_DEVICE, stream);
}

Status create_stream(void** stream) {
  *stream = new char;
  return 0;
}
Status destroy_stream(void* stream) {
  delete static_cast<char*>(stream);
  return 0;
}
Status synchronize_stream(void* stream) {
  sim::streams_held_up.wait(true);
  return sim::is_captured(stream) ? sim::forbid_in_capture("waiting for it") : sim::forbid_in_strict_capture("a wait");
}
Status synchronize_device() { return sim::forbid_in_capture("waiting for the device"); }

Status create_event(void** event, bool /*timed*/) {
  *event = new sim::Clock::time_point;
  return 0;
}
Status destroy_event(void* event) {
  delete static_cast<sim::Clock::time_point*>(event);
  return 0;
}
Status record_event(void* event, void* /*stream*/) {
  *static_cast<sim::Clock::time_point*>(event) = sim::Clock::now();
  return sim::forbid_in_capture("an event");
}
Status wait_event(void* /*stream*/, void* /*event*/) {
  ++opdock_sim_counts.waits_between_streams;
  return sim::forbid_in_capture("an event");
}
Status query_event(void* /*event*/, bool* done) {
  *done = !sim::streams_held_up;
  return sim::forbid_in_strict_capture("asking about an event");
}
Status synchronize_event(void* /*event*/) { return sim::forbid_in_strict_capture("a wait"); }
Status elapsed_milliseconds(float* milliseconds, void* start, void* end) {
  using Point = sim::Clock::time_point;
  *milliseconds =
      std::chrono::duration<float, std::milli>(*static_cast<Point*>(end) - *static_cast<Point*>(start)).count();
  return 0;
}

}  // namespace opdock::gpu::vendor
