// `arange` and `linspace`.
#include "operands.hpp"

namespace opdock::testing {
namespace {

/// Every number here is exact before it is rounded to `dtype`.
std::vector<Number> progression(Number start, Number step, std::int64_t count, DType dtype) {
  std::vector<Number> values(count);
  for (std::int64_t index = 0; index < count; ++index) {
    values[index] = rounded(start + step * static_cast<long double>(index), dtype);
  }
  return values;
}

class Range : public ::testing::TestWithParam<DType> {};

TEST_P(Range, CountsInSteps) {
  const ThreadCount count(3);
  for (const std::int64_t length : {1, 2, 7, 33, 1025, 70001}) {
    const Guarded out({length}, GetParam());
    arange_out(out.tensor(), 100, 100 - 3 * length, -3, GetParam());
    EXPECT_TRUE(holds(out.tensor(), progression(100, -3, length, GetParam())));
    EXPECT_TRUE(out.is_intact());
  }
}

TEST_P(Range, DividesAnInterval) {
  for (const std::int64_t gaps : {1, 2, 32, 2048, 65536}) {
    const Guarded out({gaps + 1}, GetParam());
    linspace_out(out.tensor(), 3, 103, gaps + 1, GetParam());
    EXPECT_TRUE(holds(out.tensor(), progression(3, 100.0L / gaps, gaps + 1, GetParam())));
    EXPECT_TRUE(out.is_intact());
  }
  EXPECT_TRUE(holds(linspace(3, 103, 1, GetParam()), {3}));
}

INSTANTIATE_TEST_SUITE_P(, Range, ::testing::ValuesIn(members_of(dtypes::integer | dtypes::floating)), dtype_name);

TEST(Ranges, RoundFractionsOnce) {
  for (const DType dtype : members_of(dtypes::floating)) {
    EXPECT_TRUE(holds(arange(0.25, 5000.0, 1 + 0x1p-30, dtype), progression(0.25, 1 + 0x1p-30, 5000, dtype)));
    EXPECT_TRUE(holds(arange(16777000, 16778000, 1, dtype), progression(16777000, 1, 1000, dtype)));
  }
}

TEST(Ranges, KeepIntegersThatADoubleCannotHold) {
  constexpr std::int64_t kStart = INT64_MAX - 40;
  EXPECT_TRUE(holds(arange(kStart, INT64_MAX, 3), progression(kStart, 3, 14, DType::int64)));
  EXPECT_TRUE(holds(linspace(kStart, INT64_MAX, 21, DType::int64), progression(kStart, 2, 21, DType::int64)));
}

TEST(Ranges, EndExactlyWhereTheyAreTold) {
  for (const double end : {0.7, 1.7e308}) {
    const std::vector<Number> values = values_of(linspace(-end, end, 1000, DType::float64));
    EXPECT_EQ(values.front().real(), -end);
    EXPECT_EQ(values.back().real(), end);
    EXPECT_NEAR(static_cast<double>(values[500].real()), end / 999, end * 1e-15);
  }
}

TEST(Ranges, SpaceBothPartsOfComplexNumbers) {
  const Tensor spaced = linspace(std::complex<double>(1, 64), std::complex<double>(33, 0), 33);
  EXPECT_TRUE(holds(spaced, progression({1, 64}, {1, -2}, 33, DType::complex64)));
}

}  // namespace
}  // namespace opdock::testing
