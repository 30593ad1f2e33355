#include "dispatch/fallback_log.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <format>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <opdock/sparse.hpp>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "device/types.hpp"
#include "support/environment.hpp"
#include "support/fork.hpp"
#include "support/messages.hpp"
#include "table/routes.hpp"

namespace opdock::core {
namespace {

struct FallbackLog {
  ForkSafeMutex mutex;
  std::set<std::pair<const OpdockOp*, std::int32_t>> announced;
  std::map<std::tuple<const OpdockOp*, std::int32_t, DType>, OpdockFallbackInfo> totals;
  std::atomic<std::int32_t> allowed = is_switched_on("OPDOCK_STRICT") ? OPDOCK_FALLBACK_NONE : OPDOCK_FALLBACK_ANY;
};

FallbackLog& fallback_log() {
  static auto* const log = new FallbackLog;  // never destroyed: calls may come as the process ends
  return *log;
}

std::vector<OpdockFallbackInfo> costliest_first(bool reset) {
  FallbackLog& log = fallback_log();
  const std::scoped_lock lock(log.mutex);
  std::vector<OpdockFallbackInfo> list;
  list.reserve(log.totals.size());
  for (const auto& [key, total] : log.totals) list.push_back(total);
  if (reset) log.totals.clear();
  std::ranges::stable_sort(list, std::greater(), &OpdockFallbackInfo::seconds);
  return list;
}

std::string describe_missing_kernels() {
  const std::vector<OpdockFallbackInfo> list = costliest_first(false);
  if (list.empty()) return "opdock: no call fell back to the CPU\n";
  std::string text = "opdock: missing kernels, by the time lost to falling back to the CPU\n";
  text += std::format("{:>12} {:>10}  {:<12} {:<11} {}\n", "ms", "calls", "device", "dtype", "op");
  for (const OpdockFallbackInfo& info : list) {
    text += std::format("{:>12.3f} {:>10}  {:<12} {:<11} {}\n", info.seconds * 1e3, info.calls, info.device,
                        name(static_cast<DType>(info.dtype)), info.op);
  }
  return text;
}

/// It bypasses the log callback, whose owner may be gone by the time that the process ends.
class ReportAtExit {
 public:
  ReportAtExit() noexcept {
    if (!is_switched_on("OPDOCK_REPORT")) return;
    const std::string_view wanted = environment_variable("OPDOCK_REPORT");
    guard([&] { file_ = wanted == "1" ? "/dev/stderr" : std::filesystem::absolute(wanted); });
  }
  ReportAtExit(const ReportAtExit&) = delete;
  ReportAtExit& operator=(const ReportAtExit&) = delete;
  ~ReportAtExit() {
    if (file_.empty()) return;
    guard([&] {
      const std::string report = describe_missing_kernels();
      if (file_ != "/dev/stderr" && std::ofstream(file_, std::ios::app) << report << std::flush) return;
      if (file_ != "/dev/stderr") write_to_standard_error(to_text("opdock: cannot write ", file_.string(), "\n"));
      write_to_standard_error(report);
    });
  }

 private:
  std::filesystem::path file_;
};
const ReportAtExit report_at_exit;

std::string why_no_kernel(const OpdockOp& op, Device device, DType dtype, TensorLayout layout) {
  const bool any = route_for(op, device, dtype, layout).candidates.size() > 1;
  return to_text(any ? "no kernel took this call for " : "no kernel serves ",
                 layout == TensorLayout::strided ? "" : to_text(layout, " "), dtype, " on ",
                 device_type_name(device.type));
}

}  // namespace

void set_allowed_fallbacks(std::int32_t allowed) {
  if (allowed < OPDOCK_FALLBACK_ANY || allowed > OPDOCK_FALLBACK_NONE) {
    fail<ValueError>("there is no fallback mode numbered ", allowed);
  }
  fallback_log().allowed = allowed;
}

void list_fallbacks(bool reset, OpdockFallbackFn visit, void* context) {
  for (const OpdockFallbackInfo& info : costliest_first(reset)) visit(context, &info);
}

FallbackScope::FallbackScope(const OpdockOp& op, Device device, DType dtype, TensorLayout layout)
    : op_(op), device_(device), dtype_(dtype) {
  FallbackLog& log = fallback_log();
  if (log.allowed > (op.is_copy ? OPDOCK_FALLBACK_COPIES : OPDOCK_FALLBACK_ANY)) {
    fail<DeviceError>(op.name, ": ", why_no_kernel(op, device, dtype, layout),
                      describe_rejections(op, device, dtype, layout), "; strict mode forbids falling back to the CPU");
  }
  std::unique_lock lock(log.mutex);
  const bool first = log.announced.emplace(&op, device.type).second;
  lock.unlock();
  if (first) warn(to_text(op.name, " falls back to the CPU: ", why_no_kernel(op, device, dtype, layout)));
  // The work queued before this call is not time lost to it.
  Streams& streams = accelerator_of(device).streams;
  streams.synchronize(streams.current().bit());
  if (is_tracing()) begin_fallback(span_, op, device, dtype);
  start_ = std::chrono::steady_clock::now();
}

FallbackScope::~FallbackScope() {
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
  try {
    FallbackLog& log = fallback_log();
    const std::scoped_lock lock(log.mutex);
    OpdockFallbackInfo& total = log.totals[{&op_, device_.type, dtype_}];
    total = {.struct_size = sizeof total,
             .dtype = to_c(dtype_),
             .op = op_.def.name,
             .device = device_type_name(device_.type),
             .calls = total.calls + 1,
             .seconds = total.seconds + spent.count()};
  } catch (const std::bad_alloc&) {
    // The call's own outcome matters more than its count.
  }
}

}  // namespace opdock::core
