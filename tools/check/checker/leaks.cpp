#include "checker/leaks.hpp"

#include <malloc.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <opdock/accelerators.hpp>
#include <vector>

#include "checker/trial.hpp"

namespace opdock::checker {
namespace {

constexpr int kRepeatsPerRound = 32;
/// A cache or pool that fills within this many rounds is no leak.
constexpr int kRounds = 40;
/// Ends the search before it exhausts the machine.
constexpr std::int64_t kCertainBytes = std::int64_t{256} << 20;

std::int64_t tensor_bytes(Device device) { return device.is_cpu() ? 0 : memory_info(device).used_bytes; }

std::int64_t heap_bytes(Device /*device*/) {
  const auto heap = ::mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

std::int64_t mapped_bytes(Device /*device*/) {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * ::sysconf(_SC_PAGESIZE);
}

struct Gauge {
  const char* name;
  std::int64_t (*read)(Device);
  std::int64_t first = 0;
  std::int64_t latest = 0;
};

}  // namespace

void check_for_leaks(Device device, const std::function<void()>& work) {
  // With no cache, each CPU tensor that is released reaches `free`. A device's tensors are counted, cached or not.
  opdock_api->set_cache_limit(0);
  const auto run_round = [&] {
    for (int repeat = 0; repeat < kRepeatsPerRound; ++repeat) work();
    synchronize(device);
  };
  std::vector<Gauge> growing{
      {"the device's tensors", tensor_bytes}, {"the heap", heap_bytes}, {"the mapped memory", mapped_bytes}};
  run_round();
  for (Gauge& gauge : growing) gauge.first = gauge.latest = gauge.read(device);
  for (int round = 1; !growing.empty(); ++round) {
    run_round();
    std::erase_if(growing, [&](const Gauge& gauge) { return gauge.read(device) <= gauge.latest; });
    for (Gauge& gauge : growing) {
      gauge.latest = gauge.read(device);
      const std::int64_t lost = gauge.latest - gauge.first;
      if (round < kRounds && lost < kCertainBytes) continue;
      const int repeats = round * kRepeatsPerRound;
      throw Fault(faults::kLeak,
                  to_text(gauge.name, " grew by ", lost / repeats, " bytes a call over ", repeats, " calls"));
    }
  }
}

}  // namespace opdock::checker
