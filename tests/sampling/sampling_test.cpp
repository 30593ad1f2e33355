// What no seed can show: Philox at any counter, and each transform on the extremes of its bits.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/gpu/lane_math.hpp>
#include <opdock/ops/draws.hpp>
#include <opdock/sampling/lanes.hpp>
#include <opdock/sampling/truncated_normal.hpp>
#include <opdock/sampling/weighted.hpp>

namespace opdock::sampling {
namespace {

using formula::Lane;
using Words = std::array<std::uint32_t, 4>;
using Wide = Lane<std::int64_t>;

Words block_of(RandomState state, std::uint64_t number) {
  Words words{};
  opdock_philox(state, number, words.data());
  return words;
}

TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_EQ(block_of({{0, 0}}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(block_of({{UINT64_MAX, UINT64_MAX}}, UINT64_MAX), (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(block_of({{0x299f31d0a4093822, 0x0370734413198a2e}}, 0x85a308d3243f6a88),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Generator, StepsOncePerCallAndIsSharedByItsCopies) {
  Generator copy;
  {
    const Generator generator(5);
    copy = generator;
    random_bits(7, generator);
  }
  const RandomState state = copy.get_state();
  EXPECT_EQ(state, (RandomState{{5, 1}}));
  EXPECT_EQ(random_bits(7, copy).data<std::int32_t>()[6], draw_at<std::int32_t>(state, 6).raw);
  manual_seed(5);
  random_bits(7, state);
  EXPECT_EQ(get_rng_state(), (RandomState{{5, 0}}));
  EXPECT_EQ(opdock_api->set_generator_state(nullptr, state), OPDOCK_VALUE_ERROR);
}

template <class T>
class ExtremeBits : public ::testing::Test {
 protected:
  using Bits = Lane<BitsFor<T>>;
  const Bits zeros = 0;
  const Bits ones = -1;
};
using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(ExtremeBits, Precisions);

TYPED_TEST(ExtremeBits, UniformStaysBelowItsEndInEveryDType) {
  for (const DType dtype : {DType::float16, DType::bfloat16, dtype_of<TypeParam>}) {
    const double epsilon = limits_of(dtype).epsilon;
    EXPECT_EQ(Uniform<TypeParam>(0, 1, dtype)(this->zeros).raw, 0);
    EXPECT_EQ(Uniform<TypeParam>(0, 1, dtype)(this->ones).raw, 1 - (epsilon / 2));
    EXPECT_EQ(Uniform<TypeParam>(4, 5, dtype)(this->ones).raw, 5 - (4 * epsilon));
    EXPECT_GE(Uniform<TypeParam>(0.7, 1, dtype)(this->zeros).raw, 0.7);
  }
}

TYPED_TEST(ExtremeBits, NormalIsFinite) {
  const double farthest = std::sqrt(2 * 8 * sizeof(TypeParam) * std::log(2));
  for (const auto angle : {this->zeros, this->ones}) {
    const auto [far, far_sine] = Normal<TypeParam>(0, 1)(this->zeros, angle);
    EXPECT_NEAR(far.raw, -farthest, 1e-5);
    EXPECT_NEAR(far_sine.raw, 0, 1e-5);
    const auto [near, near_sine] = Normal<TypeParam>(0, 1)(this->ones, angle);
    EXPECT_EQ(std::hypot(near.raw, near_sine.raw), 0);
  }
}

TYPED_TEST(ExtremeBits, TruncatedNormalStaysNearEvenWithNoBound) {
  for (const double a : {-HUGE_VAL, 0.0, 1.99, 2.0, 3.99, 4.0, 1e6}) {
    const TruncatedNormal<TypeParam> distribution(0, 1, a, HUGE_VAL, dtype_of<TypeParam>);
    EXPECT_GE(distribution(this->zeros).raw, std::max(a, -9.0)) << a;
    EXPECT_LE(distribution(this->zeros).raw, std::max(a, -5.0) + 1e-4) << a;
    EXPECT_LE(distribution(this->ones).raw, std::max(a, 0.0) + 9) << a;
    EXPECT_GE(distribution(this->ones).raw, std::max(a, 5.0)) << a;
  }
}

TYPED_TEST(ExtremeBits, CertainEventsAreCertain) {
  const Lane<TypeParam> one = 1;
  for (const auto bits : {this->zeros, this->ones}) {
    EXPECT_EQ(bernoulli<TypeParam>(one, bits).raw, 1);
    EXPECT_EQ(bernoulli<TypeParam>(one * 0, bits).raw, 0);
    EXPECT_EQ(Dropout<TypeParam>(0)(one, bits).raw, 1);
    EXPECT_EQ(Dropout<TypeParam>(1)(one, bits).raw, 0);
  }
}

TEST(ExtremeWideBits, IntegersReachBothEndsAndNoFurther) {
  const Integers narrow(-3, 4);
  EXPECT_EQ(narrow(Wide(0)).raw, -3);
  EXPECT_EQ(narrow(Wide(-1)).raw, 3);
  const Integers widest(INT64_MIN, INT64_MAX);
  EXPECT_EQ(widest(Wide(0), Wide(0)).raw, INT64_MIN);
  EXPECT_EQ(widest(Wide(-1), Wide(-1)).raw, INT64_MAX - 1);
}

TEST(ExtremeWideBits, AKeyIsFiniteAndZeroOnlyForWeightZero) {
  using Limits = std::numeric_limits<double>;
  for (const Wide bits : {Wide(0), Wide(-1)}) {
    EXPECT_EQ(race_key(Lane<double>(0.0), bits).raw, 0);
    EXPECT_GT(race_key(Lane<double>(Limits::denorm_min()), bits).raw, 0);
    EXPECT_LT(race_key(Lane<double>(Limits::max()), bits).raw, Limits::infinity());
  }
}

}  // namespace
}  // namespace opdock::sampling
