#include "collectives/communicator.hpp"

#include <algorithm>
#include <exception>
#include <opdock/error.hpp>
#include <utility>

#include "faults.hpp"
#include "runtime/device.hpp"
#include "runtime/vendor_graphs.hpp"

namespace opdock::gpu {
namespace {

constexpr std::chrono::milliseconds kBetweenInspections{20};
constexpr std::chrono::seconds kRest{5};
constexpr const char* kTooLate = "another rank did not take part within the group's time limit";

/// Limits may be too long for the clock.
Communicator::Clock::time_point deadline_after(std::chrono::milliseconds limit) {
  return Communicator::Clock::now() + std::min<std::chrono::milliseconds>(limit, std::chrono::years(10));
}

}  // namespace

Communicator::Communicator(int device_index, const ccl::LinkId& id, int rank, int size, std::chrono::milliseconds limit)
    : device_index_(device_index), link_(ccl::open(id, rank, size)) {
  try {
    await_readiness(deadline_after(limit));
    watcher_ = std::thread([this] { watch(); });
  } catch (...) {
    ccl::abort(link_);
    throw;
  }
}

Communicator::~Communicator() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  watcher_.join();
}

void Communicator::run(const OpdockStream& stream, std::chrono::milliseconds limit,
                       const std::function<void(ccl::Link*)>& call) {
  const std::scoped_lock lock(mutex_);
  if (link_ == nullptr) fail<DeviceError>(failure_);
  // Listed first, so that a failure from here on reaches this stream too.
  Queued& queued = queued_.emplace_back(&stream, nullptr, deadline_after(limit));
  try {
    check(vendor::create_event(&queued.end, false), "creating an event");
    call(link_);
    await_readiness(queued.deadline);
    check(vendor::record_event(queued.end, stream.handle), "recording an event");
  } catch (const std::exception& error) {
    give_up(error.what());
    throw;
  }
  if (queued_.size() == 1) changed_.notify_one();
}

void Communicator::require_intact() {
  const std::scoped_lock lock(mutex_);
  if (link_ == nullptr) fail<DeviceError>(failure_);
}

bool Communicator::has_rested() {
  const std::scoped_lock lock(mutex_);
  return queued_.empty() && Clock::now() > last_busy_ + kRest;
}

void Communicator::await_readiness(Clock::time_point deadline) {
  while (!ccl::is_ready(link_)) {
    if (Clock::now() > deadline) fail<DeviceError>(kTooLate);
    std::this_thread::yield();
  }
}

void Communicator::inspect() {
  ccl::is_ready(link_);
  last_busy_ = Clock::now();
  for (; !queued_.empty(); queued_.pop_front()) {
    bool done = false;
    check(vendor::query_event(queued_.front().end, &done), "the queued work");
    if (!done) break;
    vendor::destroy_event(queued_.front().end);
  }
  if (!queued_.empty() && last_busy_ > queued_.front().deadline) fail<DeviceError>(kTooLate);
}

void Communicator::give_up(const char* reason) {
  failure_ = to_text("a collective op has failed, and its group cannot be used on this device any more: ", reason);
  // Before the abort, which lets the streams go on as if all were well.
  for (const Queued& queued : std::exchange(queued_, {})) {
    fail_stream(*queued.stream, failure_);
    if (queued.end != nullptr) vendor::destroy_event(queued.end);
  }
  ccl::abort(std::exchange(link_, nullptr));
}

void Communicator::watch() {
  try {
    std::unique_lock lock(mutex_);
    while (link_ != nullptr) {
      changed_.wait(lock, [&] { return closing_ || !queued_.empty(); });
      changed_.wait_for(lock, kBetweenInspections, [&] { return closing_; });
      if (link_ == nullptr) return;
      const DeviceScope scope(device_index_);
      vendor::relax_capture();  // Or a question about an event would spoil a capture of another library's.
      try {
        if (closing_) fail<DeviceError>("the group has been destroyed");
        inspect();
      } catch (const Error& error) {
        give_up(error.what());
      }
    }
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the process is exiting
  }
}

}  // namespace opdock::gpu
