// From starting a process to its first `add` result.
#include <array>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <string>

#include "contest.hpp"

namespace opdock::bench {
namespace {

constexpr const char* kPythonScript =
    "import torch; total = (torch.ones(16) + torch.ones(16))[0].item(); "
    "print(total, open(\"/proc/self/status\").read().split(\"VmHWM:\")[1].split()[0], flush=True)";

/// The time includes starting a shell, on every side.
void time_first_add(benchmark::State& state, const std::string& command) {
  for ([[maybe_unused]] auto iteration : state) {
    const auto start = std::chrono::steady_clock::now();
    FILE* output = popen(("exec " + command).c_str(), "r");  // NOLINT(bugprone-command-processor): our own programs
    std::array<char, 64> line{};
    const bool answered = output != nullptr && std::fgets(line.data(), line.size(), output) != nullptr;
    state.SetIterationTime(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (output != nullptr) pclose(output);

    double sum = 0;
    double kibibytes = 0;
    std::istringstream(line.data()) >> sum >> kibibytes;
    if (!answered || sum != 2) state.SkipWithError("no result from " + command);
    state.counters["resident_MiB"] = kibibytes / 1024;
  }
}

}  // namespace

void enter_startup() {
  const auto side = [](const std::string& name, const std::string& command) {
    benchmark::RegisterBenchmark("start_to_first_add/" + name, time_first_add, command)->UseManualTime();
  };
  side("opdock", "'" FIRST_ADD_OPDOCK "'");
  side("libtorch", "'" FIRST_ADD_LIBTORCH "'");
  side("pytorch", std::string("'" PYTHON_PROGRAM "' -c '") + kPythonScript + "'");
  benchmark::AddCustomContext("stripped_core_bytes", std::to_string(std::filesystem::file_size(STRIPPED_CORE)));
}

}  // namespace opdock::bench
