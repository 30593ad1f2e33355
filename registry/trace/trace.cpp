#include "trace/trace.hpp"

#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <tuple>
#include <utility>

#include "support/fork.hpp"

namespace opdock::core {
namespace {

/// Nothing else is locked under these.
struct LaneLocks {
  struct alignas(64) Lock : std::mutex {};

  /// The list of running traces changes under them all, and a child needs that whole.
  void lock() {
    ForkGate::enter_briefly();
    for (Lock& one : each) one.lock();
  }
  void unlock() {
    for (Lock& one : each) one.unlock();
    ForkGate::leave_briefly();
  }

  std::array<Lock, TraceLane::kCount> each;
};
constinit LaneLocks lane_locks;

struct ThreadPlace {
  pid_t id = 0;
  int lane = 0;
};
constinit thread_local ThreadPlace thread_place;

ThreadPlace place_of_this_thread() {
  static constinit std::atomic<unsigned> threads = 0;
  if (thread_place.id == 0) thread_place = {.id = gettid(), .lane = static_cast<int>(threads++ % TraceLane::kCount)};
  return thread_place;
}

std::string name_of_this_thread() {
  std::array<char, 16> name{};
  pthread_getname_np(pthread_self(), name.data(), name.size());
  return name.data();
}

}  // namespace

std::filesystem::path with_tag(std::filesystem::path path, std::string_view tag) {
  return path.replace_filename(to_text(path.stem().native(), ".", tag, path.extension().native()));
}

}  // namespace opdock::core

using namespace opdock::core;

const int OpdockTrace::follows_forks = pthread_atfork(nullptr, nullptr, restart_in_child);

OpdockTrace::OpdockTrace(std::filesystem::path path, std::int64_t max_events)
    : path_(std::move(path)), max_events_(max_events) {
  const std::scoped_lock lock(lane_locks);
  watcher_.emplace();
  ++traces_with_room;
  next_running_ = running_traces;
  running_traces = this;
  start_ = trace_time();  // Last, so that no span which began while nothing was traced can count.
}

bool OpdockTrace::stop() noexcept {
  const std::scoped_lock lock(lane_locks);
  if (!watcher_) return false;
  end_ = trace_time();
  if (running_traces == this) running_traces = next_running_;
  for (OpdockTrace* trace = running_traces; trace != nullptr; trace = trace->next_running_) {
    if (trace->next_running_ == this) trace->next_running_ = next_running_;
  }
  if (full_since_ == 0) --traces_with_room;
  watcher_.reset();
  return true;
}

void OpdockTrace::restart_in_child() noexcept {
  std::construct_at(&lane_locks);
  thread_place = {};
  traces_with_room = 0;
  for (OpdockTrace* trace = running_traces; trace != nullptr; trace = trace->next_running_) {
    // Never freed: a thread that is now gone may have been changing one, and the pages are shared with the parent.
    for (std::unique_ptr<TraceLane>& lane : trace->lanes_) std::ignore = lane.release();
    trace->events_ = 0;
    trace->full_since_ = 0;
    trace->is_inherited_ = true;
    trace->start_ = trace_time();
    ++traces_with_room;
  }
}

void OpdockTrace::add_to_running(const Span& span) {
  const ThreadPlace thread = place_of_this_thread();
  const std::scoped_lock lock(lane_locks.each[thread.lane]);
  for (OpdockTrace* trace = running_traces; trace != nullptr; trace = trace->next_running_) {
    if (span.start >= trace->start_) trace->add(span, thread.lane, thread.id);
  }
}

bool OpdockTrace::take_room() {
  if (full_since_ != 0) return false;
  if (events_++ < max_events_) return true;
  std::int64_t not_yet = 0;
  if (full_since_.compare_exchange_strong(not_yet, trace_time())) --traces_with_room;
  return false;
}

void OpdockTrace::add(const Span& span, int lane_number, pid_t thread) {
  if (!lanes_[lane_number]) lanes_[lane_number] = std::make_unique<TraceLane>();
  TraceLane& lane = *lanes_[lane_number];
  auto& [label, totals] = *lane.totals.try_emplace(span.label).first;
  totals += span.totals;
  if (!take_room()) return;
  if (!lane.thread_names.contains(thread)) lane.thread_names.emplace(thread, name_of_this_thread());
  lane.events.push_back({.label = &label,
                         .start = span.start,
                         .time = span.totals.time,
                         .bytes = span.totals.bytes,
                         .thread = thread,
                         .details = span.details});
}

void OpdockTrace::for_each_lane(const std::function<void(const TraceLane&)>& visit) const {
  for (int number = 0; number < TraceLane::kCount; ++number) {
    const std::scoped_lock lock(lane_locks.each[number]);
    if (lanes_[number]) visit(*lanes_[number]);
  }
}

OpdockTraceInfo OpdockTrace::info() const {
  OpdockTraceInfo info{};
  info.struct_size = sizeof info;
  for_each_lane([&](const TraceLane& lane) {
    info.events += std::ssize(lane.events);
    for (const auto& [label, totals] : lane.totals) info.dropped_events += totals.count;
  });
  info.dropped_events -= info.events;
  const std::scoped_lock lock(lane_locks.each.front());
  info.is_running = watcher_ ? 1 : 0;
  info.seconds = static_cast<double>((watcher_ ? trace_time() : end_) - start_) / 1e9;
  return info;
}

std::filesystem::path OpdockTrace::path() const {
  return is_inherited_ && !path_.empty() ? with_tag(path_, opdock::to_text(getpid())) : path_;
}
