// The totals of a trace as tables.
#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "support/printable.hpp"
#include "trace/reports.hpp"

namespace opdock::core {
namespace {

using Line = std::vector<std::string>;

std::string with_decimals(double number, int decimals) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, decimals).ptr};
}

std::string milliseconds(double seconds) { return with_decimals(seconds * 1e3, 3); }

/// The first line is the heading. The first `numeric` columns are aligned to the right.
void append_table(std::string& text, std::string_view title, std::vector<Line>& lines, std::size_t numeric) {
  if (lines.size() == 1) return;
  std::vector<std::size_t> widths(lines.front().size());
  for (Line& line : lines) {
    for (std::size_t at = 0; at < line.size(); ++at) {
      line[at] = printable(line[at]);  // A plugin's label must not break the line, or steer the terminal.
      widths[at] = std::max(widths[at], line[at].size());
    }
  }
  text.append("\n").append(title).append("\n");
  for (const Line& line : lines) {
    for (std::size_t at = 0; at < line.size(); ++at) {
      const std::size_t padding = widths[at] - line[at].size();
      text.append(2 + (at < numeric ? padding : 0), ' ');
      text.append(line[at]).append(at < numeric ? 0 : padding, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
}

std::string served_by(const TraceRow& row) {
  const bool by_kernel = row.route == "kernel" || row.route == "widened";
  std::string text = by_kernel ? row.plugin : row.route;
  if (!row.variant.empty()) text += "/" + row.variant;
  const auto add = [&](const std::string& note) { text += (text.empty() ? "" : ", ") + note; };
  if (row.route == "widened") add(row.route);
  if (row.declined > 0) add(to_text(row.declined, " declined"));
  if (row.failed > 0) add(to_text(row.failed, " failed"));
  return text;
}

}  // namespace

std::string summarise(const OpdockTrace& trace) {
  const OpdockTraceInfo info = trace.info();
  const std::vector<TraceRow> rows = rows_of(trace);
  double busy = 0;
  bool is_on_device = false;
  for (const TraceRow& row : rows) {
    busy += row.self_seconds;
    is_on_device |= row.device.find(':') != std::string::npos;
  }

  std::vector<Line> calls{{"self ms", "%", "total ms", "calls", "op", "device", "dtype", "served by"}};
  std::vector<Line> copies{{"self ms", "%", "size", "count", "what", "device", "dtype", "for"}};
  std::vector<Line> fallbacks{{"total ms", "calls", "op", "device", "dtype"}};
  std::vector<Line> waits{{"self ms", "%", "count", "device", "for"}};
  for (const TraceRow& row : rows) {
    const std::string self = milliseconds(row.self_seconds);
    const std::string share = with_decimals(busy > 0 ? 100 * row.self_seconds / busy : 0, 1);
    const std::string total = milliseconds(row.seconds);
    const std::string count = to_text(row.events);
    const std::string name = row.kind == "step" ? row.name + " (replayed)" : row.name;
    if (row.kind == "copy" || row.kind == "transfer" || row.bytes > 0) {
      copies.push_back({self, share, describe_bytes(row.bytes), count, name, row.device, row.dtype, row.op});
    } else if (row.kind == "fallback") {
      fallbacks.push_back({total, count, row.op, row.device, row.dtype});
    } else if (row.kind == "wait") {
      waits.push_back({self, share, count, row.device, row.op});
    } else {
      calls.push_back({self, share, total, count, name, row.device, row.dtype, served_by(row)});
    }
  }

  std::string text = to_text(info.events + info.dropped_events, " events in ", milliseconds(info.seconds), " ms, with ",
                             milliseconds(busy), " ms of self time\n");
  if (info.dropped_events > 0) {
    text += to_text("The timeline has only the first ", info.events, "; these tables count the other ",
                    info.dropped_events, " too.\n");
  }
  if (is_on_device) text += "Times are the host's: work that a device only queues shows under the wait for it.\n";
  append_table(text, "Calls", calls, 4);
  append_table(text, "Copies and transfers", copies, 4);
  append_table(text, "Fallbacks to the CPU, with their copies", fallbacks, 2);
  append_table(text, "Waits for devices", waits, 3);
  return text;
}

}  // namespace opdock::core
