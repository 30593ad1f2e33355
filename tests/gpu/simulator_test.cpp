// The simulator finds the faults that it is there to find, and the portable primitives do what they say.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <memory>
#include <numeric>
#include <opdock/gpu/kernel.hpp>
#include <opdock/interop.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/runtime.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "runtime/vendor.hpp"

namespace {
bool skips_barrier = false;
}

// The real transposing kernel, with a barrier that a test can take out.
#define sync_block() (skips_barrier ? void() : sync_block())  // NOLINT(readability-identifier-naming)
#include "transpose.hpp"
#undef sync_block

namespace opdock::gpu {
namespace {

using testing::Each;
using testing::HasSubstr;

class Simulator : public testing::TestWithParam<int> {
 protected:
  template <class T>
  std::span<T> allocate(std::size_t count) {
    void* memory = nullptr;
    EXPECT_EQ(vendor::allocate(&memory, count * sizeof(T)), 0);
    allocations_.emplace_back(memory, vendor::free);
    return {static_cast<T*>(memory), count};
  }

  /// Returns the launch's error, if any.
  template <class Kernel>
  static std::string launch(unsigned blocks, const Kernel& kernel) {
    const int status = target::start(entry_of<Kernel>(), &kernel, {0, blocks, GetParam(), nullptr});
    return status == 0 ? "" : vendor::error_text(status);
  }

  int misplaced_by_a_transpose() {
    constexpr int kEdge = 128;
    using Kernel = Transpose<int>;
    const std::span<int> source = allocate<int>(kEdge * kEdge);
    const std::span<int> target = allocate<int>(kEdge * kEdge);
    std::iota(source.begin(), source.end(), 0);
    EXPECT_EQ(launch(4, Kernel{source.data(), target.data(), Kernel::Side({kEdge, {kEdge, 1}}),
                               Kernel::Side({kEdge, {1, kEdge}}), Offsets<2>(Layout<2>({}, {}))}),
              "");
    int misplaced = 0;
    for (int index = 0; index < kEdge * kEdge; ++index) {
      misplaced += target[index] != index % kEdge * kEdge + index / kEdge ? 1 : 0;
    }
    return misplaced;
  }

 private:
  std::vector<std::shared_ptr<void>> allocations_;
};

INSTANTIATE_TEST_SUITE_P(WarpSize, Simulator, testing::Values(32, 64));

TEST_P(Simulator, ShowsAMissingBarrier) {
  EXPECT_EQ(misplaced_by_a_transpose(), 0);
  skips_barrier = true;
  EXPECT_GT(misplaced_by_a_transpose(), 1000);
  skips_barrier = false;
}

struct ReadsItsNeighbour {
  struct Shared {
    int values[256];
  };
  int* seen;
  bool waits;

  void operator()(Thread thread, Shared& shared) const {
    shared.values[thread.index] = 1;
    if (waits) sync_warp();
    seen[thread.global] = shared.values[thread.index ^ 1];
  }
};

TEST_P(Simulator, ShowsThatAWarpDoesNotRunInStep) {
  const std::span<int> seen = allocate<int>(512);
  ASSERT_EQ(launch(2, ReadsItsNeighbour{seen.data(), true}), "");
  EXPECT_THAT(seen, Each(1));
  ASSERT_EQ(launch(2, ReadsItsNeighbour{seen.data(), false}), "");
  EXPECT_EQ(std::ranges::count(seen, -1), 256) << "the first of each pair finds poison, in each block anew";
}

TEST_P(Simulator, RunsEachThreadOnceInAShuffledOrder) {
  std::vector<std::int64_t> order;
  ASSERT_EQ(launch(6, [&](Thread thread) { order.push_back(thread.global); }), "");
  EXPECT_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  std::vector<std::int64_t> all(6 * 256);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(order, all);
}

TEST_P(Simulator, RefusesDivergenceAndGoesOn) {
  const auto below = [](int limit, auto call) {
    return launch(2, [=](Thread thread) {
      if (thread.index < limit) call();
    });
  };
  EXPECT_THAT(below(64, [] { sync_block(); }), HasSubstr("thread 64 is at its end"));
  EXPECT_THAT(below(5, [] { shuffle_xor(1, 1); }), HasSubstr("thread 0 is at shuffle_xor in line"));
  EXPECT_THAT(launch(1, [](Thread thread) { sync_block(thread.warp()); }), HasSubstr("diverge"));
  EXPECT_THAT(below(256, [] { shuffle_down(1, warp_size()); }), HasSubstr("leaves the warp"));
  EXPECT_EQ(below(64, [] { shuffle_xor(1, 1); }), "");
}

TEST_P(Simulator, RefusesWhatAGpuCannotAccessOrLaunch) {
  const float* const device = allocate<float>(6).data();
  alignas(16) const std::array<float, 4> host{};
  const auto load = [](const float* from) { return launch(1, [=](Thread) { load_pack<4>(from); }); };
  EXPECT_EQ(load(device), "");
  EXPECT_THAT(load(device + 1), HasSubstr("misaligned"));
  EXPECT_THAT(load(device + 4), HasSubstr("outside the device's memory"));
  EXPECT_THAT(load(host.data()), HasSubstr("outside the device's memory"));
  EXPECT_THAT(launch(0, [](Thread) {}), HasSubstr("cannot have 0 blocks"));
  EXPECT_THAT(launch(1 << 24, [](Thread) {}), HasSubstr("cannot have 16777216 blocks"));
}

#ifdef __SANITIZE_ADDRESS__
TEST_P(Simulator, LetsTheSanitizerSeeOverrunsOnAFiber) {
  int* const short_of_one = allocate<int>(255).data();
  EXPECT_DEATH(launch(1, ReadsItsNeighbour{short_of_one, true}), "heap-buffer-overflow");
}
#endif

TEST_P(Simulator, ExchangesWithinWarps) {
  const int size = GetParam();
  const auto kernel = [&](Thread thread) {
    const int lane = thread.lane();
    const std::int64_t own = (std::int64_t{1} << 40) + thread.index;
    EXPECT_EQ(thread.warp() * size + lane, thread.index);
    EXPECT_EQ(shuffle(own, 3), own - lane + 3);
    EXPECT_EQ(shuffle_xor(own, 5), own ^ 5);
    EXPECT_EQ(shuffle_up(own, 2), lane >= 2 ? own - 2 : own);
    EXPECT_EQ(shuffle_down(own, 2), lane + 2 < size ? own + 2 : own);
    EXPECT_EQ(ballot(lane == 1 || lane == size - 1), std::uint64_t{1} << (size - 1) | 2);
  };
  EXPECT_EQ(launch(1, kernel), "");
}

TEST_P(Simulator, AddsToNarrowElementsWithoutTouchingTheirNeighbours) {
  const std::span<std::int8_t> bytes = allocate<std::int8_t>(4);
  const std::span<Float16> halves = allocate<Float16>(2);
  halves[1] = {0};
  const auto kernel = [&](Thread thread) {
    if (thread.index < 200) atomic_add(&bytes[2], 1);
    atomic_add(&halves[1], convert<Float16>(0.5F));
  };
  ASSERT_EQ(launch(1, kernel), "");
  EXPECT_THAT(bytes, testing::ElementsAre(-1, -1, -57, -1));
  EXPECT_EQ(widen(halves[1]), 128);
  EXPECT_EQ(halves[0].bits, 0xffff);
}

TEST(SimulatedCopies, TakeComplexElementsThatAreAlignedOnlyAsTheirParts) {
  load_plugin(SIMULATOR_PLUGIN);
  const auto skewed = [](Device device) {
    const Tensor parts = opdock::arange(0, 2000, 1, DType::float32, device);
    return parts.as_strided({1999}, {1}, 1).as_strided({40, 20}, {1, 40}, 0, DType::complex64);
  };
  using Values = std::complex<float>;
  EXPECT_EQ(to_vector<Values>(contiguous(skewed("sim"))), to_vector<Values>(skewed(kCpu)));
  EXPECT_EQ(to_vector<Values>(neg(skewed("sim"))), to_vector<Values>(neg(skewed(kCpu))));
}

TEST(Divider, IsExactForEverySize) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::int64_t> numbers{INT64_MAX};
  for (int bits = 0; bits < 63; ++bits) {
    const std::int64_t power = std::int64_t{1} << bits;
    numbers.insert(numbers.end(), {power - 1, power, power + 1, power + static_cast<std::int64_t>(random() % power)});
  }
  for (const std::int64_t divisor : numbers) {
    if (divisor == 0) continue;
    const Divider divider(divisor);
    for (const std::int64_t near : numbers) {
      const std::int64_t multiple = near / divisor * divisor;
      for (const std::int64_t number : {near, multiple, std::max<std::int64_t>(multiple - 1, 0)}) {
        ASSERT_EQ(divider.divide(number).quotient, number / divisor) << number << " / " << divisor;
        ASSERT_EQ(divider.divide(number).remainder, number % divisor);
      }
    }
  }
}

}  // namespace
}  // namespace opdock::gpu
