// `opdock bench`: times a device's or a plugin's kernels against the CPU's.
#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <opdock/accelerators.hpp>

#include "checker/example_trials.hpp"
#include "checker/timing.hpp"
#include "command.hpp"
#include "lookup.hpp"
#include "progress_line.hpp"
#include "report.hpp"

namespace opdock::cli {
namespace {

using checker::Share;

struct Measurement {
  std::optional<double> speedup() const {
    return timing.seconds && timing.cpu_seconds ? std::optional(*timing.cpu_seconds / *timing.seconds) : std::nullopt;
  }

  const Share* share;
  DType dtype;
  checker::Timing timing;
};

std::string with_decimals(double number, int decimals) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, decimals).ptr};
}

std::string describe_time(std::optional<double> seconds, const char* otherwise) {
  if (!seconds) return otherwise;
  if (*seconds < 1e-6) return with_decimals(*seconds * 1e9, 0) + " ns";
  return *seconds < 1e-3 ? with_decimals(*seconds * 1e6, 1) + " us" : with_decimals(*seconds * 1e3, 1) + " ms";
}

void print_measurements(const std::vector<Measurement>& measurements) {
  std::vector<Words> rows{{"PLUGIN", "DEVICE", "OP", "DTYPE", "ARGUMENTS", "TIME", "CPU", "SPEED-UP"}};
  for (const Measurement& each : measurements) {
    const std::optional<double> speedup = each.speedup();
    rows.push_back({each.share->plugin.name, to_text(each.share->device), each.share->def().name, to_text(each.dtype),
                    each.timing.arguments, describe_time(each.timing.seconds, "declined"),
                    describe_time(each.timing.cpu_seconds, "-"),
                    speedup ? with_decimals(*speedup, *speedup < 0.1 ? 3 : 2) + "x" : "-"});
  }
  print_table(rows);
}

void print_measurements_as_json(const std::vector<Measurement>& measurements) {
  const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
  Json report = Json::array();
  for (const Measurement& each : measurements) {
    report.push_back({{"plugin", each.share->plugin.name},
                      {"device", to_text(each.share->device)},
                      {"op", each.share->def().name},
                      {"dtype", name(each.dtype)},
                      {"arguments", each.timing.arguments},
                      {"seconds", or_null(each.timing.seconds)},
                      {"cpu_seconds", or_null(each.timing.cpu_seconds)},
                      {"speedup", or_null(each.speedup())}});
  }
  print_json(report);
}

class BenchCommand final : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "bench",
        .summary = "Time a device's or a plugin's kernels against the CPU's",
        .options = {{"PLUGIN", &plugin_, "A plugin's file or name; without it, every plugin"},
                    {"--device", &device_, "Only on this device", "D"},
                    {"--op", &op_, "Only this op, or those that a pattern with * and ? matches", "OP"},
                    {"--dtype", &dtype_, "By default float32, or the first that a kernel takes", "T"},
                    {"--elements", &sizes_, "A size to time, in place of 16, 4096 and 262144; may be repeated", "N"},
                    json_option(json_)}};
  }

  int run() override {
    std::vector<std::int64_t> sizes;
    for (const std::string& size : sizes_) sizes.push_back(number_in("--elements", size, 1, 1 << 28));
    if (sizes.empty()) sizes = {16, 4096, 262144};
    const std::vector<Share> shares = chosen_shares();

    // A call that falls back is reported as declined.
    set_fallback(Fallback::any);
    opdock_api->set_log(nullptr, nullptr);
    std::vector<Measurement> measurements;
    ProgressLine progress;
    for (const Share& share : shares) {
      progress.show(&share - shares.data(), shares.size(), share.def().name);
      const DType dtype = dtype_for(share);
      for (const std::int64_t size : sizes) {
        for (const auto& timing : time_samples(share, dtype, size)) measurements.push_back({&share, dtype, timing});
      }
    }
    progress.clear();
    if (measurements.empty()) fail<ValueError>("no kernel matches the request, so there is nothing to time");
    json_ ? print_measurements_as_json(measurements) : print_measurements(measurements);
    return 0;
  }

 private:
  DType dtype_for(const Share& share) const {
    if (!dtype_.empty()) return dtype_named(dtype_);
    return share.dtypes.contains(DType::float32) ? DType::float32
                                                 : static_cast<DType>(std::countr_zero(share.dtypes.bits));
  }

  bool is_wanted(const Share& share) const {
    return share.has_kernel && !share.dtypes.empty() && share.dtypes.contains(dtype_for(share)) &&
           checker::matches(op_, share.def().name) && checker::has_samples(share.def());
  }

  std::vector<Share> chosen_shares() const {
    std::vector<Share> shares;
    for (const PluginInfo& plugin : checker::plugins_named(plugin_)) {
      if (plugin.state != PluginInfo::State::loaded) continue;
      const checker::Survey survey(plugin);
      for (const Device device : checker::devices_named(device_)) {
        if (device.index > 0 && device_.empty()) continue;
        std::ranges::copy_if(survey.shares_on(device), std::back_inserter(shares),
                             [&](const Share& share) { return is_wanted(share); });
      }
    }
    return shares;
  }

  std::string plugin_;
  std::string device_;
  std::string op_;
  std::string dtype_;
  Words sizes_;
  bool json_ = false;
};

const Registration<BenchCommand> kBenchCommand;

}  // namespace
}  // namespace opdock::cli
