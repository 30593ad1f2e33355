// The core's loop, which gathers, converts and scatters around the blocks of elementwise ops.
#include "operands.hpp"

namespace opdock::testing {
namespace {

/// The operands' dtypes must be such that their difference is rounded once.
::testing::AssertionResult subtracts(const Tensor& left, const Tensor& right, const Guarded& out) {
  std::vector<Number> expected = values_of(left, out.tensor().shape());
  const std::vector<Number> taken = values_of(right, out.tensor().shape());
  for (std::size_t index = 0; index < expected.size(); ++index) {
    expected[index] = rounded(expected[index] - taken[index], out.tensor().dtype());
  }
  sub_out(out.tensor(), left, right);
  if (!out.is_intact()) return ::testing::AssertionFailure() << "it wrote outside " << describe(out.tensor());
  return holds(out.tensor(), expected) << ", from " << describe(left) << " and " << describe(right);
}

TEST(Loop, TakesAnyLayouts) {
  for (const Dims& shape : {Dims{5, 3}, {3, 63}, {3, 65}, {2, 35, 67}}) {
    for (const Layout first : kLayouts) {
      const Tensor left = random_tensor(shape, DType::int32, first);
      for (const Layout second : kLayouts) {
        const Tensor right = random_tensor(shape, DType::int32, second);
        for (const Layout out : kWritableLayouts) EXPECT_TRUE(subtracts(left, right, {shape, DType::int32, out}));
      }
    }
  }
}

TEST(Loop, BroadcastsAcrossManyTiles) {
  const ThreadCount count(3);
  for (const Dims& shape : {Dims{3, 701, 45}, {5, 3, 5003}}) {
    const Tensor whole = random_tensor(shape, DType::int64);
    for (int kept = 0; kept < 7; ++kept) {
      Dims part = shape;
      for (int dim = 0; dim < 3; ++dim) part[dim] = (kept >> dim & 1) != 0 ? shape[dim] : 1;
      EXPECT_TRUE(subtracts(whole, random_tensor(part, DType::int64), {shape, DType::int64}));
    }
  }
}

TEST(Loop, ConvertsStridedOperandsAndResults) {
  const ThreadCount count(3);
  for (const Dims& shape : {Dims{7, 9}, {331, 297}, {9001, 5}}) {
    for (const Layout layout : kWritableLayouts) {
      const Tensor bytes = random_tensor(shape, DType::int8, layout);
      EXPECT_TRUE(subtracts(bytes, random_tensor(shape, DType::int64), {shape, DType::int64}));
      EXPECT_TRUE(subtracts(bytes, random_tensor(shape, DType::int32), {shape, DType::int16, layout}));
    }
  }
}

TEST(Loop, WorksInPlace) {
  for (const Layout layout : kWritableLayouts) {
    const Guarded target({331, 297}, DType::int32, layout);
    copy_(target.tensor(), random_tensor({331, 297}, DType::int32));
    EXPECT_TRUE(subtracts(target.tensor(), random_tensor({331, 297}, DType::int32, Layout::transposed), target));
  }
}

}  // namespace
}  // namespace opdock::testing
