// What one trace has recorded, and the list of those that run.
#pragma once

#include <opdock/trace.h>
#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "dispatch/watch.hpp"
#include "hooks/span.hpp"

namespace opdock::core {

struct TraceEvent {
  const SpanLabel* label;  ///< a key of its lane's totals
  std::int64_t start;
  std::int64_t time;
  std::int64_t bytes;
  pid_t thread;
  std::string details;  ///< see Span
};

/// Threads are dealt out among lanes, each with a lock of its own, so that they seldom wait for each other.
struct TraceLane {
  static constexpr int kCount = 32;

  std::map<SpanLabel, SpanTotals> totals;
  std::deque<TraceEvent> events;
  std::map<pid_t, std::string> thread_names;  ///< of those that have events
};

}  // namespace opdock::core

/// In a forked child, one that was running starts afresh.
struct OpdockTrace {
 public:
  /// Starts it. `path` is only kept, for its owner.
  OpdockTrace(std::filesystem::path path, std::int64_t max_events);
  OpdockTrace(const OpdockTrace&) = delete;
  OpdockTrace& operator=(const OpdockTrace&) = delete;
  ~OpdockTrace() { stop(); }

  /// False if it had been stopped. Once this returns, no thread adds to it.
  bool stop() noexcept;

  static void add_to_running(const opdock::core::Span& span);

  /// Each under its lock, so `visit` must not call ops.
  void for_each_lane(const std::function<void(const opdock::core::TraceLane&)>& visit) const;
  OpdockTraceInfo info() const;

  /// When it dropped its first event; 0 if it has not.
  std::int64_t full_since() const { return full_since_; }
  bool is_inherited() const { return is_inherited_; }
  /// A forked child has one of its own. Empty if there is none.
  std::filesystem::path path() const;

 private:
  void add(const opdock::core::Span& span, int lane_number, pid_t thread);
  bool take_room();
  static void restart_in_child() noexcept;
  static const int follows_forks;

  std::filesystem::path path_;
  std::int64_t max_events_;
  std::array<std::unique_ptr<opdock::core::TraceLane>, opdock::core::TraceLane::kCount> lanes_;
  std::atomic<std::int64_t> events_ = 0;  ///< may pass the limit by one for each lane
  std::atomic<std::int64_t> full_since_ = 0;
  bool is_inherited_ = false;
  // These change under the locks of all lanes, so any one of those will do to read them.
  std::int64_t start_ = 0;
  std::int64_t end_ = 0;
  std::optional<opdock::core::Watcher> watcher_;  ///< while it runs
  OpdockTrace* next_running_ = nullptr;
};

namespace opdock::core {

/// "run.json" with the tag "7" is "run.7.json".
std::filesystem::path with_tag(std::filesystem::path path, std::string_view tag);

}  // namespace opdock::core
