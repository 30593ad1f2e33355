// OPDOCK_TRACE: a trace of the whole process.
#include <unistd.h>

#include <optional>
#include <random>

#include "files/output_file.hpp"
#include "support/environment.hpp"
#include "support/messages.hpp"
#include "trace/reports.hpp"

namespace opdock::core {
namespace {

namespace fs = std::filesystem;

/// Not through the log callback, whose owner may be gone by the time that the process ends.
void tell(const std::string& message) { write_to_standard_error(to_text("opdock: OPDOCK_TRACE: ", message, "\n")); }

/// Empty if only the summary is wanted.
fs::path wanted_path() {
  std::string wanted(environment_variable("OPDOCK_TRACE"));
  if (wanted == "1") return {};
  if (const std::size_t at = wanted.find("%p"); at != std::string::npos) wanted.replace(at, 2, to_text(getpid()));
  const fs::path path = fs::absolute(wanted);
  const std::string rank = launcher_rank();
  return rank.empty() ? path : with_tag(path, "rank" + rank);
}

std::int64_t wanted_events() {
  const std::string_view text = environment_variable("OPDOCK_TRACE_EVENTS");
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && end == text.end() && count >= 0) return count;
  if (!text.empty()) tell(to_text("ignoring OPDOCK_TRACE_EVENTS, which must be a count, got '", text, "'"));
  return OPDOCK_TRACE_DEFAULT_EVENTS;
}

void save_with_summary(const OpdockTrace& trace, const fs::path& path) {
  save_timeline(trace, path);
  const fs::path beside = fs::path(path).replace_extension(".summary.txt");
  const OpdockStatus status = guard([&] {
    OutputFile file(beside.c_str());
    file.write(summarise(trace));
    file.commit();
  });
  if (status != OPDOCK_OK)
    tell(to_text("cannot write '", beside.native(), "': ", error_message(), "\n", summarise(trace)));
}

/// The run may have taken hours, so its trace goes wherever it can.
void save_somewhere(const OpdockTrace& trace) {
  if (!trace.path().empty()) {
    if (guard([&] { save_with_summary(trace, trace.path()); }) == OPDOCK_OK) return;
    tell(error_message());
    const OpdockStatus status = guard([&] {
      const fs::path spare = fs::temp_directory_path() / to_text("opdock-trace-", std::random_device()(), ".json");
      save_with_summary(trace, spare);
      tell(to_text("wrote it to '", spare.native(), "' instead"));
    });
    if (status == OPDOCK_OK) return;
  }
  tell(summarise(trace));
}

class TraceOfProcess {
 public:
  TraceOfProcess() noexcept {
    if (!is_switched_on("OPDOCK_TRACE")) return;
    guard([&] {
      fs::path path;
      const OpdockStatus status = guard([&] {
        path = wanted_path();
        if (!path.empty()) check_timeline_path(path);
      });
      if (status != OPDOCK_OK) tell(to_text(error_message(), "; unless that changes, it goes to the temporary folder"));
      trace_.emplace(path, path.empty() ? 0 : wanted_events());
    });
  }
  TraceOfProcess(const TraceOfProcess&) = delete;
  TraceOfProcess& operator=(const TraceOfProcess&) = delete;
  ~TraceOfProcess() {
    if (!trace_) return;
    OpdockTrace& trace = *trace_;
    trace.stop();
    guard([&] {
      if (!trace.is_inherited() || !rows_of(trace).empty()) save_somewhere(trace);
    });
  }

 private:
  std::optional<OpdockTrace> trace_;
};
TraceOfProcess trace_of_process;

}  // namespace

std::string launcher_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "RANK", "SLURM_PROCID"}) {
    const std::string_view rank = environment_variable(name);
    if (!rank.empty() && rank.find_first_not_of("0123456789") == std::string_view::npos) return std::string(rank);
  }
  return {};
}

}  // namespace opdock::core
