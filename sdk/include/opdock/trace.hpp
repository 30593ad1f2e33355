// Recording where the time goes, as a timeline and as totals.
#pragma once

#include <opdock/trace.h>

#include <cstdint>
#include <memory>
#include <opdock/files.hpp>
#include <optional>
#include <string>
#include <vector>

namespace opdock {

/// See OpdockTraceRow.
struct TraceRow {
  std::string kind;
  std::string name;
  std::string op;
  std::string route;
  std::string plugin;
  std::string variant;
  std::string device;
  std::string dtype;
  std::int64_t events;
  std::int64_t declined;
  std::int64_t failed;
  std::int64_t bytes;
  double seconds;
  double self_seconds;
};

inline bool is_tracing() { return opdock_api->trace->is_tracing() != 0; }

/// Records the calls of all threads until it is stopped or destroyed, and then saves itself to `path`, if it has one.
class Trace {
 public:
  explicit Trace(const std::optional<std::string>& path = std::nullopt,
                 std::int64_t max_events = OPDOCK_TRACE_DEFAULT_EVENTS) {
    OpdockTrace* started = nullptr;
    check(opdock_api->trace->start(path ? detail::whole_c_string(*path) : nullptr, max_events, &started));
    handle_.reset(started);
  }

  /// Throws FileError where the destructor would only log it.
  void stop() { check(opdock_api->trace->stop(handle_.get())); }

  void save(const std::string& path) const {
    check(opdock_api->trace->save(handle_.get(), detail::whole_c_string(path)));
  }

  std::string summary() const {
    std::string text;
    const OpdockTextFn keep = [](void* kept, const char* tables) { *static_cast<std::string*>(kept) = tables; };
    check(opdock_api->trace->summary(handle_.get(), keep, &text));
    return text;
  }

  /// By falling self time.
  std::vector<TraceRow> rows() const {
    std::vector<TraceRow> list;
    const OpdockTraceRowFn add = [](void* context, const OpdockTraceRow* row) {
      static_cast<std::vector<TraceRow>*>(context)->push_back(
          {row->kind, row->name, row->op, row->route, row->plugin, row->variant, row->device, row->dtype, row->events,
           row->declined, row->failed, row->bytes, row->seconds, row->self_seconds});
    };
    check(opdock_api->trace->list_rows(handle_.get(), add, &list));
    return list;
  }

  OpdockTraceInfo info() const {
    OpdockTraceInfo facts{};
    facts.struct_size = sizeof facts;
    check(opdock_api->trace->info(handle_.get(), &facts));
    return facts;
  }

 private:
  struct Destroy {
    void operator()(OpdockTrace* trace) const { opdock_api->trace->destroy(trace); }
  };
  std::unique_ptr<OpdockTrace, Destroy> handle_;
};

}  // namespace opdock
