// Runs all sides in interleaved repetitions, and ends with a table of their medians.
#include <fmt/format.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "contest.hpp"

namespace opdock::bench {
namespace {

std::string readable(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.1f} ns", seconds * 1e9);
  return seconds < 1e-3 ? fmt::format("{:.1f} us", seconds * 1e6) : fmt::format("{:.2f} ms", seconds * 1e3);
}

class Scoreboard : public benchmark::ConsoleReporter {
 public:
  Scoreboard() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.skipped || run.aggregate_name == "median" || run.repetitions == 1) ConsoleReporter::ReportRuns({run});
      if (run.skipped || (run.aggregate_name != "median" && run.repetitions > 1)) continue;
      const std::string& name = run.run_name.function_name;
      const std::size_t slash = name.find('/');
      seconds_[name.substr(0, slash)][name.substr(slash + 1)] =
          run.GetAdjustedRealTime() / benchmark::GetTimeUnitMultiplier(run.time_unit);
    }
  }

  void Finalize() override {
    constexpr const char* kRow = "{:<36} {:>10}   {:<16} {:>11} {:>13}\n";
    GetOutputStream() << '\n' << fmt::format(kRow, "Work", "opdock", "Against", "Its time", "opdock's speed");
    for (const auto& [contest, sides] : seconds_) {
      const auto ours = sides.find("opdock");
      for (const auto& [side, seconds] : sides) {
        if (ours == sides.end() || side == "opdock") continue;
        GetOutputStream() << fmt::format(kRow, contest, readable(ours->second), side, readable(seconds),
                                         fmt::format("{:.2f}x", seconds / ours->second));
      }
    }
  }

 private:
  std::map<std::string, std::map<std::string, double>> seconds_;
};

}  // namespace
}  // namespace opdock::bench

int main(int argc, char** argv) {
  using namespace opdock::bench;
  // The caller's flags come later, and so override these.
  std::array<std::string, 3> defaults{"--benchmark_repetitions=7",
                                      std::string("--benchmark_min_time=") + enter_contests(),
                                      "--benchmark_enable_random_interleaving=true"};
  std::vector<char*> arguments(argv, argv + argc);
  for (std::string& flag : defaults) arguments.insert(arguments.begin() + 1, flag.data());
  argc = static_cast<int>(arguments.size());
  benchmark::Initialize(&argc, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(argc, arguments.data())) return 2;

  Scoreboard scoreboard;
  benchmark::RunSpecifiedBenchmarks(&scoreboard);
}
