// A trace as its readers get it.
#pragma once

#include <filesystem>
#include <opdock/trace.hpp>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace opdock::core {

// rows.cpp
TraceRow describe_label(const SpanLabel& label, const SpanTotals& totals = {});
/// By falling self time.
std::vector<TraceRow> rows_of(const OpdockTrace& trace);

// summary.cpp
std::string summarise(const OpdockTrace& trace);

// timeline.cpp
void save_timeline(const OpdockTrace& trace, const std::filesystem::path& path);
/// Throws the FileError that save_timeline would, as far as that can be told in advance.
void check_timeline_path(const std::filesystem::path& path);

// from_environment.cpp
/// The number that a launcher such as `mpirun` has given this process; empty if there is none.
std::string launcher_rank();

}  // namespace opdock::core
