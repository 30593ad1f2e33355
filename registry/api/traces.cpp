// The table of <opdock/trace.h>.
#include "api/entries.hpp"
#include "support/grown_struct.hpp"
#include "support/messages.hpp"
#include "trace/reports.hpp"

namespace opdock::core::api {
namespace {

/// The host may change its working directory before the trace stops.
std::filesystem::path absolute_path(const char* path) {
  if (*path == '\0') fail<ValueError>("the path of a trace cannot be empty");
  return std::filesystem::absolute(path);
}

OpdockStatus start_trace(const char* path, std::int64_t max_events, OpdockTrace** out) {
  return guard([&] {
    if (max_events < 0) fail<ValueError>("'max_events' cannot be negative, got ", max_events);
    required(out, "out");
    const std::filesystem::path file = path != nullptr ? absolute_path(path) : std::filesystem::path();
    if (path != nullptr) check_timeline_path(file);
    *out = new OpdockTrace(file, max_events);
  });
}

OpdockStatus stop_trace(OpdockTrace* trace) {
  return guard([&] {
    if (required(trace, "trace")->stop() && !trace->path().empty()) save_timeline(*trace, trace->path());
  });
}

void destroy_trace(OpdockTrace* trace) {
  if (trace != nullptr && stop_trace(trace) != OPDOCK_OK) guard([] { warn(error_message()); });
  delete trace;
}

OpdockStatus save_trace(const OpdockTrace* trace, const char* path) {
  return guard([&] { save_timeline(*required(trace, "trace"), absolute_path(required(path, "path"))); });
}

OpdockStatus summarise_trace(const OpdockTrace* trace, OpdockTextFn visit, void* context) {
  return guard([&] { required(visit, "visit")(context, summarise(*required(trace, "trace")).c_str()); });
}

OpdockStatus list_trace_rows(const OpdockTrace* trace, OpdockTraceRowFn visit, void* context) {
  return guard([&] {
    required(visit, "visit");
    for (const TraceRow& row : rows_of(*required(trace, "trace"))) {
      const OpdockTraceRow plain{.struct_size = sizeof plain,
                                 .kind = row.kind.c_str(),
                                 .name = row.name.c_str(),
                                 .op = row.op.c_str(),
                                 .route = row.route.c_str(),
                                 .plugin = row.plugin.c_str(),
                                 .variant = row.variant.c_str(),
                                 .device = row.device.c_str(),
                                 .dtype = row.dtype.c_str(),
                                 .events = row.events,
                                 .declined = row.declined,
                                 .failed = row.failed,
                                 .bytes = row.bytes,
                                 .seconds = row.seconds,
                                 .self_seconds = row.self_seconds};
      visit(context, &plain);
    }
  });
}

OpdockStatus describe_trace(const OpdockTrace* trace, OpdockTraceInfo* info) {
  return guard([&] {
    const OpdockTraceInfo known = required(trace, "trace")->info();
    write_grown(required(info, "info"), known);
  });
}

std::int32_t is_any_running() { return is_tracing() ? 1 : 0; }

}  // namespace

constinit const OpdockTraceApi kTraces{
    .struct_size = sizeof(OpdockTraceApi),
    .start = start_trace,
    .stop = stop_trace,
    .destroy = destroy_trace,
    .save = save_trace,
    .summary = summarise_trace,
    .list_rows = list_trace_rows,
    .info = describe_trace,
    .is_tracing = is_any_running,
};

}  // namespace opdock::core::api
