// out_of_memory [TRIALS [SCENARIO]], in the build folder: fails allocations of each scenario in turn, each in a process
// of its own. A scenario with more than TRIALS allocations has that many failed, evenly spaced; 0 fails them all.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <opdock/accelerators.hpp>
#include <opdock/caches.hpp>
#include <opdock/interop.hpp>
#include <opdock/parallel.hpp>
#include <string>

#include "allocator.hpp"
#include "scenarios.hpp"

namespace opdock::test {
namespace {

namespace fs = std::filesystem;
using Kind = Scenario::Kind;

constexpr std::int64_t kForEver = std::numeric_limits<std::int64_t>::max();
constexpr int kThreads = 2;
constexpr std::int64_t kDefaultTrials = 8;

/// What a process leaves behind for its parent.
struct Outcome {
  std::int64_t allocations;
  bool failed;
  std::size_t first_result;  ///< unless it failed
  std::size_t next_result;
  std::int64_t live;
};

/// Whether `work` ends well in a child process.
template <class Work>
bool in_child(Work work) {
  const pid_t child = fork();
  if (child == 0) {
    const OpdockStatus status = guard(work);
    if (status != OPDOCK_OK) std::cerr << "  " << opdock_api->error_message() << "\n";
    _exit(status == OPDOCK_OK ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) std::cerr << "  signal " << WTERMSIG(status) << "\n";
  return status == 0;
}

std::size_t digest(const Tensor& result) {
  const std::vector<double> values = to_vector<double>(result);
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
}

/// Only a MemoryError is caught, or the bad_alloc of the header-only layer, which runs in the host.
Tensor attempt(const Action& action) {
  try {
    return action();
  } catch (const MemoryError&) {
    return {};
  } catch (const std::bad_alloc&) {
    return {};
  }
}

Outcome run(const Action& action, Shortage shortage) {
  alarm(60);
  Outcome outcome{};
  parallel_for(kThreads, 1, [](std::int64_t /*begin*/, std::int64_t /*end*/) {});  // OpenMP starts its threads.
  begin_shortage(shortage);
  try {
    const Tensor result = attempt(action);
    outcome.allocations = end_shortage();
    outcome.failed = !result.defined();
    if (result.defined()) outcome.first_result = digest(result);
  } catch (...) {
    end_shortage();
    throw;
  }
  outcome.next_result = digest(action());
  // What is kept on purpose is made the same whatever failed: each thread's pool, and its latest error.
  parallel_for(kThreads, 1, [](std::int64_t /*begin*/, std::int64_t /*end*/) {
    Tensor::allocate({1}, DType::uint8);
    opdock_api->fail(OPDOCK_VALUE_ERROR, std::string(1000, '.').c_str());
  });
  empty_caches();
  outcome.live = live_allocations();
  return outcome;
}

/// With nothing cached, every tensor is an allocation.
void switch_caches_off() {
  set_cache_limit("cpu", 0);
  set_cache_limit("cpu.thread_pools", 0);
}

class Sweep {
 public:
  Sweep(const Scenario& scenario, fs::path folder) : scenario_(scenario), folder_(std::move(folder)) {
    opdock_api->set_log(nullptr, nullptr);
    set_num_threads(kThreads);
    if (scenario.name != "first_call") switch_caches_off();
    if (scenario.kind != Kind::host) return;
    action_ = scenario.prepare(folder_);
    action_();
  }

  /// Once, so that a second try succeeds; twice, so that the error finds memory; and for ever, so that it does not.
  void fail_in_turn(std::int64_t trials, bool on_device) {
    if (!try_with({.first = 0, .length = 0, .on_device = on_device}) || shared_->failed) {
      fail<ValueError>("it fails with all the memory that it wants");
    }
    const Outcome right = *shared_;
    const std::int64_t step = trials > 0 ? divide_up(right.allocations, trials) : 1;
    std::int64_t errors = 0;
    for (const std::int64_t length : {std::int64_t{1}, std::int64_t{2}, kForEver}) {
      for (std::int64_t first = length % 3 * step / 3; first < right.allocations; first += step) {
        const bool ended = try_with({.first = first, .length = length, .on_device = on_device});
        errors += shared_->failed ? 1 : 0;
        const std::string fault = ended ? fault_of(*shared_, right) : "it crashed, or threw the error above";
        if (fault.empty()) continue;
        ++faults_;
        std::cerr << to_text(scenario_.name, ": with ", length, " failing from number ", first, ", ", fault, "\n");
      }
    }
    std::cerr << to_text(scenario_.name, on_device ? ", on the device: " : ": ", right.allocations, " allocations, ",
                         errors, " memory errors\n");
    if (errors == 0) fail<ValueError>("nothing failed");
  }

  std::int64_t faults() const { return faults_; }

 private:
  bool try_with(Shortage shortage) {
    return in_child([&] { *shared_ = run(action_ ? action_ : scenario_.prepare(folder_), shortage); });
  }

  static std::string fault_of(const Outcome& outcome, const Outcome& right) {
    if (!outcome.failed && outcome.first_result != right.first_result) return "the result was wrong";
    if (outcome.next_result != right.next_result) return "the next result was wrong";
    return outcome.live > right.live ? to_text(outcome.live - right.live, " allocations leaked") : "";
  }

  const Scenario& scenario_;
  fs::path folder_;
  Action action_;
  std::int64_t faults_ = 0;
  Outcome* shared_ =
      static_cast<Outcome*>(mmap(nullptr, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

bool survives(const Scenario& scenario, std::int64_t trials) {
  std::string folder = fs::temp_directory_path() / "opdock-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return false;
  const bool passed = in_child([&] {
    Sweep sweep(scenario, folder);
    sweep.fail_in_turn(trials, false);
    if (scenario.kind == Kind::device) sweep.fail_in_turn(trials, true);
    if (sweep.faults() > 0) fail<ValueError>(scenario.name, " has ", sweep.faults(), " faults");
  });
  fs::remove_all(folder);
  return passed;
}

}  // namespace
}  // namespace opdock::test

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  using namespace opdock::test;
  const std::int64_t trials = count > 1 ? std::stoll(words[1]) : kDefaultTrials;
  int tried = 0;
  int passed = 0;
  for (const Scenario& scenario : scenarios()) {
    if (count > 2 && scenario.name != words[2]) continue;
    ++tried;
    passed += survives(scenario, trials) ? 1 : 0;
  }
  std::cerr << passed << " of " << tried << " scenarios passed\n";
  return tried > 0 && passed == tried ? 0 : 1;
}
