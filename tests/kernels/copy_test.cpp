// `copy_`: rearranging, filling and converting.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "operands.hpp"

namespace opdock::testing {
namespace {

::testing::AssertionResult copies(const Tensor& source, IntSpan shape, DType dtype, Layout layout) {
  const Guarded target(shape, dtype, layout);
  copy_(target.tensor(), source);
  if (!target.is_intact()) return ::testing::AssertionFailure() << "it wrote outside " << describe(target.tensor());
  std::vector<Number> expected = values_of(source, shape);
  if (dtype != source.dtype()) {
    for (Number& value : expected) value = rounded(value, dtype);
  }
  return holds(target.tensor(), expected) << ", from " << describe(source);
}

::testing::AssertionResult copies(const Tensor& source, DType dtype, Layout layout = Layout::contiguous) {
  return copies(source, source.shape(), dtype, layout);
}

/// One dtype of each size.
class Move : public ::testing::TestWithParam<DType> {};

TEST_P(Move, GoesBetweenAnyLayouts) {
  for (const Dims& shape : {Dims{},
                            {1},
                            {3},
                            {67},
                            {5, 7},
                            {2, 70},
                            {3, 70},
                            {4, 70},
                            {70, 2},
                            {70, 3},
                            {70, 4},
                            {17, 19},
                            {67, 65},
                            {2, 3, 9, 11}}) {
    for (const Layout from : kLayouts) {
      const Tensor source = random_tensor(shape, GetParam(), from);
      for (const Layout to : kWritableLayouts) EXPECT_TRUE(copies(source, GetParam(), to));
    }
  }
}

TEST_P(Move, TakesRowsOfEveryLengthAndStep) {
  const Tensor memory = random_tensor({2000}, GetParam());
  for (std::int64_t length = 1; length <= 135; ++length) {
    for (const std::int64_t step : {-2, -1, 0, 1, 2, 3, 4, 5}) {
      EXPECT_TRUE(copies(memory.as_strided({2, length}, {601, step}, 300), GetParam()));
    }
  }
}

TEST_P(Move, SharesLargeTensorsAmongThreads) {
  const ThreadCount count(3);
  for (const Layout layout : {Layout::contiguous, Layout::transposed, Layout::stepped}) {
    EXPECT_TRUE(copies(random_tensor({397, 523}, GetParam(), layout), GetParam()));
  }
}

TEST_P(Move, FillsWithANumber) {
  for (const Layout layout : kWritableLayouts) {
    const Guarded target({37, 41}, GetParam(), layout);
    copy_(target.tensor(), 7);
    EXPECT_TRUE(holds(target.tensor(), std::vector<Number>(37 * 41, 7)));
    EXPECT_TRUE(target.is_intact());
  }
}

TEST_P(Move, ClearsLongRows) {
  const Guarded target({3, 4099}, GetParam(), Layout::padded);
  EXPECT_TRUE(holds(copy_(target.tensor(), 0), std::vector<Number>(3 * 4099, 0)));
  EXPECT_TRUE(target.is_intact());
}

INSTANTIATE_TEST_SUITE_P(, Move,
                         ::testing::Values(DType::uint8, DType::int16, DType::float32, DType::int64, DType::complex128),
                         dtype_name);

class Convert : public ::testing::TestWithParam<DType> {
 protected:
  /// Floats are scaled so that they have whole parts, which stay within every integer's range.
  static Tensor source_for(DType target, IntSpan shape, Layout layout) {
    Tensor source = random_tensor(shape, GetParam(), layout);
    if (category(target) != Category::integer || category(GetParam()) < Category::floating) return source;
    const bool is_unsigned = rounded(-1, target).real() > 0;
    const std::vector<Number> values = values_of(source);
    const std::vector<std::int64_t> offsets = offsets_of(shape, source.strides());
    for (std::size_t index = 0; index < values.size(); ++index) {
      set_element(source, offsets[index], 120 * (is_unsigned ? std::abs(values[index].real()) : values[index].real()));
    }
    return source;
  }
};

TEST_P(Convert, RoundsOnceToEveryDType) {
  for (const DType target : members_of(dtypes::all)) {
    for (const std::int64_t length : {1, 7, 1031}) {
      EXPECT_TRUE(copies(source_for(target, {length}, Layout::contiguous), target));
    }
    for (const Layout layout : kLayouts) EXPECT_TRUE(copies(source_for(target, {11, 19}, layout), target));
    for (const Layout layout : kWritableLayouts) {
      EXPECT_TRUE(copies(source_for(target, {19}, Layout::contiguous), {11, 19}, target, layout));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Convert, ::testing::ValuesIn(members_of(dtypes::all)), dtype_name);

TEST(Conversion, KeepsEveryHalf) {
  std::vector<std::uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (const Tensor& halves : {from_memory(reinterpret_cast<Float16*>(patterns.data()), {1 << 16}),
                               from_memory(reinterpret_cast<BFloat16*>(patterns.data()), {1 << 16})}) {
    EXPECT_TRUE(copies(halves, DType::float32));
    EXPECT_TRUE(copies(to(halves, DType::float32), halves.dtype()));
  }
}

TEST(Conversion, RoundsIntegersOfEverySize) {
  std::vector<std::int64_t> values;
  for (int bits = 20; bits < 63; ++bits) {
    for (std::int64_t near = -8; near < 8; ++near) values.push_back((std::int64_t{1} << bits) + near);
    for (std::int64_t near = -8; near < 8; ++near) values.push_back(near - (std::int64_t{1} << bits));
    for (const int kept : {8, 24}) values.insert(values.end(), 16, (1LL << bits) + (1LL << bits >> kept) + 1);
  }
  for (const DType dtype : members_of(dtypes::floating)) EXPECT_TRUE(copies(tensor(values), dtype));
}

TEST(Conversion, DoesNotRoundTwiceOnTheWayToAHalf) {
  const Tensor reals = tensor({1 + 0x1p-8, 1 + 0x1p-8 + 0x1p-40, 1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-40, 0x1p-25,
                               0x1p-25 + 0x1p-60, 0x1p-134 + 0x1p-170, 65519.99999999, 65520.0, 1e300, -1e-300});
  const Tensor integers = tensor<std::int64_t>({(1LL << 60) + (1LL << 52), (1LL << 60) + (1LL << 52) + 1, INT64_MIN});
  for (const DType half : members_of(dtypes::half)) {
    EXPECT_TRUE(copies(reals, half));
    EXPECT_TRUE(copies(contiguous(broadcast_to(unsqueeze(reals, 1), {reals.numel(), 32})), half));
    EXPECT_TRUE(copies(integers, half));
  }
}

TEST(Conversion, GoesThroughBuffersInSeveralBlocks) {
  for (const Layout layout : {Layout::transposed, Layout::stepped}) {
    EXPECT_TRUE(copies(random_tensor({301, 203}, DType::int32, layout), DType::float64));
    EXPECT_TRUE(copies(random_tensor({301, 203}, DType::float32), DType::bfloat16, layout));
  }
}

TEST(Gather, ReadsNothingPastTheLastElement) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  void* const pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  float* const end = static_cast<float*>(pages) + page / 4;
  std::iota(static_cast<float*>(pages), end, 0.0F);
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  for (std::int64_t length = 1; length < 70; ++length) {
    for (std::int64_t step = 1; step <= 4; ++step) {
      const Tensor source = from_memory(end - (length - 1) * step - 1, {length}, {step});
      EXPECT_TRUE(copies(source, DType::float32));
      EXPECT_TRUE(copies(source, DType::bfloat16));
      EXPECT_TRUE(holds(amax(source), {end[-1]}));
      EXPECT_TRUE(holds(matmul(filled({1}, DType::float32, 1), unsqueeze(source, 0)), values_of(source)));
    }
  }
  munmap(pages, 2 * page);
}

/// Larger than any last-level cache is taken to be, so that the stores stream.
TEST(Streaming, WritesUnalignedRowsWhole) {
  constexpr std::int64_t kRows = 2051;
  constexpr std::int64_t kColumns = 2053;
  const Tensor numbers = Tensor::allocate({kRows * kColumns}, DType::int64);
  std::iota(numbers.data<std::int64_t>(), numbers.data<std::int64_t>() + numbers.numel(), 0);
  const Tensor reversed = numbers.as_strided({kRows, kColumns}, {-kColumns, -1}, numbers.numel() - 1);
  for (const Dims& strides : {Dims{kColumns, 1}, Dims{1, kRows}, Dims{2, 2}}) {
    const Tensor source = numbers.as_strided({kRows, kColumns}, strides);
    const Guarded moved(source.shape(), DType::int64);
    const Guarded converted(source.shape(), DType::float64);
    const Guarded added(source.shape(), DType::int64);
    const auto* const as_moved = copy_(moved.tensor(), source).data<std::int64_t>();
    const auto* const as_converted = copy_(converted.tensor(), source).data<double>();
    const auto* const as_added = add_out(added.tensor(), source, reversed).data<std::int64_t>();
    std::int64_t wrong = 0;
    for (std::int64_t index = 0; index < numbers.numel(); ++index) {
      const std::int64_t expected = index / kColumns * strides[0] + index % kColumns * strides[1];
      if (as_moved[index] != expected || as_converted[index] != static_cast<double>(expected) ||
          as_added[index] != expected + numbers.numel() - 1 - index) {
        ++wrong;
      }
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_TRUE(moved.is_intact() && converted.is_intact() && added.is_intact());
  }
}

}  // namespace
}  // namespace opdock::testing
