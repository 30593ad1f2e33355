// From labels and totals to rows of text and numbers.
#include <array>
#include <functional>
#include <map>
#include <opdock/device.hpp>

#include "trace/reports.hpp"

namespace opdock::core {

TraceRow describe_label(const SpanLabel& label, const SpanTotals& totals) {
  constexpr std::array kKinds{"call", "capture", "replay", "step", "copy", "transfer", "fallback", "wait"};
  constexpr std::array kRoutes{"kernel", "widened", "decomposed", "composite", "fallback"};
  const char* const kind = kKinds.at(static_cast<int>(label.kind));
  const char* const op = label.op != nullptr ? label.op->def.name : "";
  const char* const plain_name = label.kind == SpanKind::call || label.kind == SpanKind::step ? op : kind;
  const Device device(OpdockDevice{.type = label.device_type, .index = label.device_index});
  return {.kind = kind,
          .name = label.name.empty() ? plain_name : label.name,
          .op = op,
          .route = label.route != SpanLabel::kUnset ? kRoutes.at(label.route) : "",
          .plugin = label.plugin != nullptr ? label.plugin : "",
          .variant = label.variant != nullptr ? label.variant : "",
          .device = label.device_type != SpanLabel::kUnset ? to_text(device) : "",
          .dtype = label.dtype != SpanLabel::kUnset ? to_text(static_cast<DType>(label.dtype)) : "",
          .events = totals.count,
          .declined = totals.declined,
          .failed = totals.failed,
          .bytes = totals.bytes,
          .seconds = static_cast<double>(totals.time) / 1e9,
          .self_seconds = static_cast<double>(totals.self_time) / 1e9};
}

std::vector<TraceRow> rows_of(const OpdockTrace& trace) {
  std::map<SpanLabel, SpanTotals> merged;
  trace.for_each_lane([&](const TraceLane& lane) {
    for (const auto& [label, totals] : lane.totals) merged.try_emplace(label).first->second += totals;
  });
  std::multimap<std::int64_t, const SpanLabel*, std::greater<>> ranked;
  for (const auto& [label, totals] : merged) ranked.emplace(totals.self_time, &label);
  std::vector<TraceRow> rows;
  rows.reserve(ranked.size());
  for (const auto& [time, label] : ranked) rows.push_back(describe_label(*label, merged.at(*label)));
  return rows;
}

}  // namespace opdock::core
