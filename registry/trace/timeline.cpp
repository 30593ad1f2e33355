// The events of a trace in Chrome's JSON format.
#include <unistd.h>

#include <cerrno>
#include <map>
#include <nlohmann/json.hpp>
#include <string_view>

#include "files/output_file.hpp"
#include "trace/reports.hpp"

namespace opdock::core {
namespace {

constexpr std::size_t kBytesPerWrite = 1 << 16;

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text) {
  const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
  if (std::ranges::all_of(text, is_plain)) return to_text("\"", text, "\"");
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string microseconds(std::int64_t nanoseconds) {
  return to_text(nanoseconds / 1000, ".", to_text(1000 + (nanoseconds % 1000)).substr(1));
}

void add_member(std::string& members, std::string_view key, std::string_view value) {
  if (!value.empty()) members += to_text(",\"", key, "\":", json_string(value));
}

/// The JSON that the events of a label share: members, each after a comma.
struct SharedMembers {
  explicit SharedMembers(const SpanLabel& label) {
    const TraceRow row = describe_label(label);
    add_member(of_event, "name", row.name);
    add_member(of_event, "cat", row.kind);
    if (row.op != row.name) add_member(of_args, "op", row.op);
    add_member(of_args, "device", row.device);
    add_member(of_args, "dtype", row.dtype);
    add_member(of_args, "route", row.route);
    add_member(of_args, "plugin", row.plugin);
    add_member(of_args, "variant", row.variant);
  }

  std::string of_event;
  std::string of_args;
};

/// Takes the next key or value off a span's details.
std::string_view take_field(std::string_view& details) {
  const std::string_view field = details.substr(1, details.find('\0', 1) - 1);
  details.remove_prefix(1 + field.size());
  return field;
}

class TimelineWriter {
 public:
  TimelineWriter(const OpdockTrace& trace, const char* path) : file_(path) {
    const std::string rank = launcher_rank();
    text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
    add_name("process_name", process_, to_text(program_invocation_short_name, rank.empty() ? "" : ", rank ", rank));
    trace.for_each_lane([&](const TraceLane& lane) { add_lane(lane); });
    const std::int64_t dropped = trace.info().dropped_events;
    if (trace.full_since() != 0) {
      open_event("i", process_);
      text_ += to_text(R"(,"s":"p","ts":)", microseconds(trace.full_since()), R"(,"name":"the timeline is full: )",
                       dropped, " later events were dropped\"}");
    }
    file_.write(text_ + to_text("\n],", R"("otherData":{"dropped_events":)", dropped, "}}\n"));
    file_.commit();
  }

 private:
  void open_event(std::string_view phase, pid_t thread) {
    text_ +=
        to_text(std::exchange(separator_, ",\n"), R"({"ph":")", phase, R"(","pid":)", process_, ",\"tid\":", thread);
  }

  void add_name(std::string_view what, pid_t thread, std::string_view name) {
    open_event("M", thread);
    text_ += to_text(R"(,"name":")", what, R"(","args":{"name":)", json_string(name), "}}");
  }

  void add_lane(const TraceLane& lane) {
    for (const auto& [thread, name] : lane.thread_names) add_name("thread_name", thread, name);
    std::map<const SpanLabel*, SharedMembers> known;
    for (const TraceEvent& event : lane.events) {
      add_event(event, known.try_emplace(event.label, *event.label).first->second);
      if (text_.size() < kBytesPerWrite) continue;
      file_.write(text_);
      text_.clear();
    }
  }

  void add_event(const TraceEvent& event, const SharedMembers& shared) {
    std::string args = shared.of_args;
    for (std::string_view details = event.details; !details.empty();) {
      const std::string_view key = take_field(details);
      add_member(args, key, details.empty() ? "" : take_field(details));
    }
    if (event.bytes != 0) args += to_text(",\"bytes\":", event.bytes);
    open_event("X", event.thread);
    text_ += to_text(shared.of_event, ",\"ts\":", microseconds(event.start), ",\"dur\":", microseconds(event.time),
                     ",\"args\":{", args.erase(0, 1), "}}");
  }

  OutputFile file_;
  pid_t process_ = getpid();
  std::string text_;
  std::string_view separator_ = "\n";
};

template <class Write>
void naming_the_trace(const std::filesystem::path& path, Write write) {
  try {
    write();
  } catch (const FileError& error) {
    fail<FileError>("cannot write the trace to '", path.native(), "': ", error.what());
  }
}

}  // namespace

void save_timeline(const OpdockTrace& trace, const std::filesystem::path& path) {
  naming_the_trace(path, [&] { TimelineWriter(trace, path.c_str()); });
}

void check_timeline_path(const std::filesystem::path& path) {
  naming_the_trace(path, [&] { const OutputFile never_committed(path.c_str()); });
}

}  // namespace opdock::core
