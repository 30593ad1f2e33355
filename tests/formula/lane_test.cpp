// What a Lane computes itself, rather than taking from the standard library.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/formula/lane.hpp>
#include <type_traits>

#include "references.hpp"

namespace opdock::formula {
namespace {

TEST(Lane, LiteralsDoNotWidenTheArithmetic) {
  static_assert(std::is_same_v<decltype(Lane<float>(1) * 0.1), Lane<float>>);
  EXPECT_EQ((Lane<float>(9) * 0.1).raw, 9 * 0.1F);
}

TEST(Lane, IntegersWrap) {
  constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
  const Lane<std::int64_t> lowest = kLowest;
  EXPECT_EQ((lowest / -1).raw, kLowest);
  EXPECT_EQ(abs(lowest).raw, kLowest);
  EXPECT_EQ(fmod(lowest, -1).raw, 0);
  EXPECT_EQ((Lane<std::int16_t>(-1) * -1).raw, 1);
  EXPECT_EQ(pow(Lane<std::uint8_t>(3), 6).raw, 729 % 256);
  EXPECT_EQ(pow(Lane<std::int8_t>(-1), -3).raw, -1);
}

TEST(Lane, BoolsAddAsOr) {
  const Lane<bool> yes = true;
  EXPECT_TRUE((yes + yes).raw);
  EXPECT_FALSE((~yes).raw);
  EXPECT_TRUE((~~yes).raw);
}

TEST(Lane, NanWinsMaximumAndMinimum) {
  const Lane<float> nan = NAN;
  for (const Lane<float> result : {maximum(nan, 1), maximum(1, nan), minimum(nan, 1), minimum(1, nan)}) {
    EXPECT_TRUE(isnan(result).raw);
  }
}

TEST(Lane, ErfinvAndSincKeepTheBound) {
  const auto expect_close = [](Lane<double> actual, testing::Reference reference, double x) {
    const auto exact = static_cast<double>(reference({x, 0, 0, nullptr, 0}));
    EXPECT_DOUBLE_EQ(actual.raw, exact) << "at " << x;  // within 4 ulp
  };
  for (int step = 1; step < 1000; ++step) {
    for (const double x : {step / 1000.0, -std::exp2(-step), 1 - std::exp2(-step / 19.0)}) {
      expect_close(erfinv(Lane<double>(x)), testing::reference::erfinv, x);
      expect_close(sinc(Lane<double>(9 * x)), testing::reference::sinc, 9 * x);
    }
  }
  EXPECT_EQ(erfinv(Lane<double>(-1)).raw, -INFINITY);
  EXPECT_TRUE(isnan(erfinv(Lane<double>(2))).raw);
}

}  // namespace
}  // namespace opdock::formula
