// The cpu plugin's `matmul` and `linear`, with no other plugin loaded.
#include <cmath>
#include <limits>
#include <opdock/args.hpp>
#include <random>

#include "reference.hpp"

namespace opdock::testing {
namespace {

class CpuPluginAlone : public ::testing::Environment {
  void SetUp() override {
    set_discovery(false);
    load_plugin(CPU_PLUGIN);
  }
};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the way to set up under gtest_main
[[maybe_unused]] const auto* const environment = ::testing::AddGlobalTestEnvironment(new CpuPluginAlone);

struct Sizes {
  std::int64_t rows;
  std::int64_t depth;
  std::int64_t columns;
};

/// On both sides of each limit in gemm/plan.hpp and gemm/gemm.hpp.
constexpr Sizes kSizes[] = {
    {1, 1, 1},      {4, 4, 4},      {32, 32, 32},  {33, 32, 32},  {32, 33, 32},  {32, 32, 33},    // small
    {8, 16, 3},     {8, 17, 3},     {70, 1, 70},   {61, 45, 131}, {49, 513, 67}, {13, 512, 300},  // packed blocks
    {517, 9, 40},   {9, 3, 1100},                                                                 // many blocks
    {8, 70, 150},   {9, 70, 150},   {1, 255, 300}, {1, 256, 300}, {2, 520, 256}, {1, 5, 8300},    // streamed
    {16, 256, 19},  {17, 272, 9},   {3, 47, 21},   {3, 48, 21},   {1, 4100, 5},  {1030, 21, 1},   // dot products
    {50, 200, 8},   {50, 200, 9},   {1, 4095, 1},  {1, 9000, 1},  {7, 4200, 20},                  // segments
    {3, 3072, 130}, {3, 3073, 130}, {1, 2049, 90}, {4, 100, 59},  {7, 1600, 12},                  // parts and bands
};

class Matmul : public ::testing::TestWithParam<DType> {
 protected:
  static Tensor random(IntSpan shape, Layout layout = Layout::contiguous) {
    return random_tensor(shape, GetParam(), layout);
  }
  static ::testing::AssertionResult multiplies(const Tensor& left, const Tensor& right) {
    return is_matmul(matmul(left, right), left, right);
  }
};

TEST_P(Matmul, IsServedByAKernelOfItsOwnDType) {
  const Tensor square = random({3, 3});
  std::vector<std::string> served;
  const Observer observer([&](const CandidateInfo& candidate) {
    EXPECT_EQ(candidate.route, CandidateInfo::Route::kernel);
    served.push_back(candidate.plugin + " " + candidate.op);
  });
  matmul(square, square);
  linear(square, square, square);
  EXPECT_EQ(served, (std::vector<std::string>{"cpu matmul", "cpu linear"}));
}

TEST_P(Matmul, MatchesAPlainLoopAroundEachLimit) {
  for (const auto& [rows, depth, columns] : kSizes) {
    for (const Layout layout : {Layout::contiguous, Layout::transposed}) {
      const Tensor left = random({rows, depth}, layout);
      const Tensor weight = random({columns, depth});
      const Tensor bias = random({columns});
      EXPECT_TRUE(multiplies(left, random({depth, columns})));
      EXPECT_TRUE(is_linear(linear(left, weight, bias), left, weight, bias));
    }
  }
}

TEST_P(Matmul, HandlesEveryEdgeOfATile) {
  for (std::int64_t rows = 1; rows <= 12; ++rows) {
    for (std::int64_t columns = rows % 3 + 1; columns <= 70; columns += 3) {
      EXPECT_TRUE(multiplies(random({rows, 3}, Layout::padded), random({3, columns}, Layout::padded)));
    }
  }
}

TEST_P(Matmul, TakesAnyLayoutsAndBroadcasts) {
  std::mt19937 bits(31);  // NOLINT(bugprone-random-generator-seed): tests are repeatable
  const auto pick = [&](std::initializer_list<std::int64_t> choices) {
    return choices.begin()[bits() % choices.size()];
  };
  const auto size = [&] { return pick({1, 1, 2, 5, 9, 17, 35, 70}); };
  const auto any_layout = [&] { return kLayouts[bits() % kLayouts.size()]; };
  const auto part_of = [&](IntSpan full) {
    Dims shape;
    for (const std::int64_t extent : full.last(bits() % (full.size() + 1))) shape.push_back(pick({1, extent, extent}));
    return shape;
  };
  for (int trial = 0; trial < 120; ++trial) {
    const std::int64_t depth = size();
    const std::int64_t columns = size();
    Dims left_shape = part_of({2, 3});
    Dims right_shape = part_of({2, 3});
    if (!left_shape.empty() || bits() % 4 != 0) left_shape.push_back(size());
    left_shape.push_back(depth);
    right_shape.push_back(depth);
    if (right_shape.rank() > 1 || bits() % 4 != 0) right_shape.push_back(columns);
    const Tensor left = random(left_shape, any_layout());
    EXPECT_TRUE(multiplies(left, random(right_shape, any_layout())));

    const Tensor weight = random({columns, depth}, any_layout());
    Dims shape = left_shape;
    shape.back() = columns;
    const Dims bias_shape = part_of(shape);
    const Tensor bias = random(bias_shape, any_layout());
    const Tensor out = random(shape, kWritableLayouts[bits() % kWritableLayouts.size()]);
    linear_out(out, left, weight, bias);
    EXPECT_TRUE(is_linear(out, left, weight, bias));
  }
}

TEST_P(Matmul, TakesAVectorAsWeight) {
  const Tensor input = random({3, 40, 50});
  const Tensor weight = random({50});
  const Tensor bias = random({40});
  EXPECT_TRUE(is_linear(linear(input, weight, bias), input, weight, bias));
}

TEST_P(Matmul, GivesZerosOrTheBiasForAnEmptySum) {
  for (const std::int64_t size : {1, 5, 40}) {
    const Tensor empty = random({size, 0});
    const Tensor bias = random({size});
    EXPECT_TRUE(multiplies(empty, random({0, size})));
    EXPECT_TRUE(is_linear(linear(empty, empty, bias), empty, empty, bias));
  }
  EXPECT_EQ(matmul(random({0, 3}), random({3, 4})).shape(), IntSpan({0, 4}));
}

TEST_P(Matmul, WritesNothingAroundItsResult) {
  for (const std::int64_t size : {3, 37}) {
    for (const Layout layout : kWritableLayouts) {
      const Guarded out({size, size}, GetParam(), layout);
      const Tensor left = random({size, 7});
      const Tensor right = random({7, size});
      EXPECT_TRUE(is_matmul(matmul_out(out.tensor(), left, right), left, right));
      EXPECT_TRUE(out.is_intact());
    }
  }
}

TEST_P(Matmul, GivesTheSameBitsAtAnyThreadCount) {
  for (const auto& [rows, depth, columns] :
       {Sizes{100, 600, 150}, {1, 700, 500}, {3, 100, 2001}, {1, 100000, 1}, {9, 5000, 9}, {999, 300, 1}}) {
    for (const Layout layout : {Layout::contiguous, Layout::transposed}) {
      const Tensor left = random({rows, depth});
      const Tensor right = random({depth, columns}, layout);
      EXPECT_TRUE(is_the_same_on_any_threads([&] { return matmul(left, right); })) << rows << " by " << depth;
    }
  }
}

TEST_P(Matmul, SharesABatchAmongThreads) {
  const ThreadCount count(3);
  EXPECT_TRUE(multiplies(random({7, 101, 3, 4}), random({101, 4, 5})));
  EXPECT_TRUE(multiplies(random({2, 70, 50}), random({2, 50, 90})));
}

INSTANTIATE_TEST_SUITE_P(, Matmul, ::testing::ValuesIn(members_of(args::matmul::kDTypes)), dtype_name);

class FloatingMatmul : public Matmul {};

TEST_P(FloatingMatmul, SpreadsNanAndInfinityOnlyToTheirOwnRowAndColumn) {
  for (const auto& [rows, depth, columns] : {Sizes{3, 3, 3}, {2, 70, 41}, {40, 70, 41}}) {
    for (const Layout layout : {Layout::contiguous, Layout::transposed}) {
      const Tensor left = filled({rows, depth}, GetParam(), 1);
      const Tensor right = random({depth, columns}, layout);
      set_element(left, depth - 1, 0);
      set_element(right, right.numel() - 1, -std::numeric_limits<long double>::infinity());
      const auto values = values_of(matmul(left, right));
      EXPECT_TRUE(std::isnan(values[columns - 1].real()));
      EXPECT_EQ(values.back().real(), -std::numeric_limits<double>::infinity());
      EXPECT_EQ(std::ranges::count_if(values, [](auto value) { return !std::isfinite(value.real()); }), rows);
    }
  }
}

TEST_P(FloatingMatmul, RoundsOnlyOnce) {
  // No partial sum fits a half type, and only the bias brings the total back into its range.
  for (const auto& [rows, depth, columns] : {Sizes{1, 8193, 1}, {20, 2049, 20}}) {
    const Tensor input = filled({rows, depth}, GetParam(), 1);
    const Tensor bias = filled({columns}, GetParam(), static_cast<double>(1 - depth));
    for (const auto value : values_of(linear(input, filled({columns, depth}, GetParam(), 1), bias))) {
      ASSERT_EQ(value.real(), 1);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, FloatingMatmul, ::testing::ValuesIn(members_of(dtypes::floating)), dtype_name);

TEST(LongSum, IsSummedInBlocks) {
  const Tensor ones = filled({1 << 22}, DType::float32, 1);
  constexpr double kTotal = double{0.1F} * (1 << 22);
  EXPECT_TRUE(holds(matmul(ones, filled({1 << 22}, DType::float32, 0.1)), {kTotal}, {kTermsEps * 0x1p-23 * kTotal}));
}

TEST(LongSum, KeepsItsBoundWhereNoSegmentsAreCut) {
  constexpr std::int64_t kDepth = 600'000;  // enough for parts of parts
  constexpr std::int64_t kColumns = 130;
  constexpr double kTotal = double{0.1F} * kDepth;
  constexpr double kSlack = 256 * 0x1p-23 * kTotal;
  const Tensor ones = filled({2, 1, kDepth}, DType::float32, 1);
  // Its rows overlap, to save memory.
  const Tensor tenths =
      filled({2 * kDepth + kColumns}, DType::float32, 0.1).as_strided({2, kDepth, kColumns}, {1, 2, 1});
  EXPECT_TRUE(
      holds(matmul(ones, tenths), std::vector<Number>(2 * kColumns, kTotal), std::vector(2 * kColumns, kSlack)));
}

}  // namespace
}  // namespace opdock::testing
