// A stretch of one thread's time, which the running traces get when it ends.
#pragma once

#include <opdock/schema.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <opdock/error.hpp>
#include <string>
#include <string_view>

struct OpdockTrace;

namespace opdock::core {

/// The head of a list. See OpdockTrace.
inline constinit std::atomic<OpdockTrace*> running_traces{nullptr};
/// How many of them still add to their timelines.
inline constinit std::atomic<std::int32_t> traces_with_room{0};

inline bool is_tracing() { return running_traces.load(std::memory_order_relaxed) != nullptr; }

/// In nanoseconds, by a clock that the processes of a machine share.
inline std::int64_t trace_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

enum class SpanKind : std::uint8_t { call, capture, replay, step, copy, transfer, fallback, wait };

/// What the spans of one row of the totals have in common. What it points to lasts until the process ends.
struct SpanLabel {
  static constexpr std::int32_t kUnset = -1;

  auto operator<=>(const SpanLabel&) const = default;

  const OpdockOp* op = nullptr;
  SpanKind kind;
  OpdockDType dtype = kUnset;
  std::int32_t device_type = kUnset;
  std::int32_t device_index = 0;
  std::int32_t route = kUnset;
  const char* plugin = nullptr;
  const char* variant = nullptr;
  std::string name{};  ///< empty if that of the op or the kind will do
};

struct SpanTotals {
  SpanTotals& operator+=(const SpanTotals& more) {
    count += more.count;
    declined += more.declined;
    failed += more.failed;
    bytes += more.bytes;
    time += more.time;
    self_time += more.self_time;
    return *this;
  }

  std::int64_t count = 0;
  std::int64_t declined = 0;
  std::int64_t failed = 0;
  std::int64_t bytes = 0;
  std::int64_t time = 0;
  std::int64_t self_time = 0;
};

/// Spans of one thread must nest. One that an exception ends counts as failed.
class Span {
 public:
  /// With no `op`, it is for that of the span around it.
  explicit Span(SpanKind kind, const OpdockOp* op = nullptr) noexcept;
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span();

  /// This thread's, or null.
  static Span* innermost() noexcept;
  /// False if only totals are kept.
  static bool wants_details() { return traces_with_room.load(std::memory_order_relaxed) > 0; }

  /// These leave the time that it takes to describe the span out of it.
  void restart_clock() noexcept { start = trace_time(); }
  void stop_clock() noexcept;

  void set_device(OpdockDevice device) {
    label.device_type = device.type;
    label.device_index = device.index;
  }

  /// Adds a detail with this key, and returns the text to which to append its value.
  std::string& detail(std::string_view key);

  SpanLabel label;
  SpanTotals totals{.count = 1};
  std::int64_t start;
  std::string details;      ///< keys and values in turn, each after a zero byte
  std::string declined;     ///< the kernels that did
  bool is_copying = false;  ///< whether copies within it are its own work, and no staging

 private:
  Span* outer_;
  std::int64_t made_at_;
  std::int64_t nested_time_ = 0;
  int exceptions_before_;
  bool stopped_ = false;
};

}  // namespace opdock::core
