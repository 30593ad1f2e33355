#include "tracing.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>

#include <array>
#include <filesystem>
#include <opdock/trace.hpp>
#include <optional>

#include "gil.hpp"
#include "results.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;
using Path = std::filesystem::path;

void start(Trace* self, const std::optional<Path>& path, std::int64_t max_events) {
  const ReleasedGil released;
  new (self) Trace(path ? std::optional(path->string()) : std::nullopt, max_events);
}

void stop(Trace& trace) {
  without_gil([&] { trace.stop(); });
}

nb::object enter(nb::pointer_and_handle<Trace> self) {
  if (self.p->info().is_running == 0) fail<ValueError>("this trace has been stopped; make a new one");
  return nb::borrow(self.h);
}

nb::object summary_of(const Trace& trace) {
  return decode(without_gil([&] { return trace.summary(); }));
}

nb::list list_rows(nb::handle record, const Trace& trace) {
  nb::list rows;
  for (const TraceRow& row : without_gil([&] { return trace.rows(); })) {
    rows.append(record(nb::make_tuple(decode(row.kind), decode(row.name), decode(row.op), decode(row.route),
                                      decode(row.plugin), decode(row.variant), decode(row.device), decode(row.dtype),
                                      row.events, row.declined, row.failed, row.bytes, row.seconds, row.self_seconds)));
  }
  return rows;
}

}  // namespace

void define_tracing(nb::module_& module) {
  constexpr std::array kFields{"kind",  "name",   "op",       "route",  "plugin", "variant", "device",
                               "dtype", "events", "declined", "failed", "bytes",  "seconds", "self_seconds"};
  const nb::handle record = make_named_tuple_type("opdock.TraceRow", kFields);
  module.attr("TraceRow") = record;
  nb::class_<Trace>(module, "Trace",
                    "Records the calls of all threads from now until `stop` or the end of `with`, and then saves them "
                    "to `path`, if given. The timeline keeps the first `max_events`; the totals count all.",
                    nb::is_final())
      .def("__init__", start, "path"_a = nb::none(), nb::kw_only(), "max_events"_a = OPDOCK_TRACE_DEFAULT_EVENTS)
      .def("stop", stop, "Ends the recording and writes the file. A second call does nothing.")
      .def(
          "save", [](const Trace& self, const Path& path) { without_gil([&] { self.save(path); }); }, "path"_a,
          "Writes the timeline as Chrome's JSON, which Perfetto opens.")
      .def("summary", summary_of, "Tables of the calls, copies, fallbacks and waits.")
      .def(
          "rows", [record](const Trace& self) { return list_rows(record, self); },
          "The totals behind the summary, by falling self time.")
      .def_prop_ro(
          "dropped_events", [](const Trace& self) { return self.info().dropped_events; },
          "How many came after the timeline was full.")
      .def("__str__", summary_of)
      .def("__enter__", enter)
      .def("__exit__", [](Trace& self, const nb::args& /*exception*/) { stop(self); })
      .attr("__module__") = "opdock";
}

}  // namespace opdock::python
