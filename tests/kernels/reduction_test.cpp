// `sum`, `mean`, `amax` and `argmax`.
#include <algorithm>
#include <cmath>
#include <limits>

#include "operands.hpp"

namespace opdock::testing {
namespace {

struct Reduction {
  Dims shape;
  Dims dims;
};

/// Each kind of sweep, with leaves and groups that are whole, partial and many.
std::vector<Reduction> reductions() {
  return {{{1}, {0}},         {{16}, {0}},           {{1031}, {0}},         {{40001}, {0}},         {{5, 7}, {0}},
          {{5, 7}, {1}},      {{5, 7}, {0, 1}},      {{67, 35}, {0}},       {{67, 35}, {1}},        {{67, 35}, {0, 1}},
          {{2, 4099}, {1}},   {{2, 4099}, {0}},      {{4099, 3}, {0}},      {{4099, 3}, {1}},       {{300, 70}, {0}},
          {{3, 20, 17}, {1}}, {{3, 20, 17}, {0, 2}}, {{3, 20, 17}, {0, 1}}, {{2, 3, 4, 5}, {1, 3}}, {{4, 1, 9}, {1}}};
}

/// The elements behind each result, in order.
std::vector<std::vector<Number>> slices_of(const Tensor& input, IntSpan dims) {
  Dims kept(input.shape());
  for (const std::int64_t dim : dims) kept[dim] = 1;
  Dims strides = contiguous_strides(kept);
  for (const std::int64_t dim : dims) strides[dim] = 0;
  std::vector<std::vector<Number>> slices(count_elements(kept));
  const std::vector<Number> values = values_of(input);
  auto value = values.begin();
  for (const std::int64_t slice : offsets_of(input.shape(), strides)) slices[slice].push_back(*value++);
  return slices;
}

::testing::AssertionResult is_sum(const Tensor& result, const Tensor& input, IntSpan dims, bool averaged = false) {
  std::vector<Number> expected;
  std::vector<double> slacks;
  const bool wraps = result.dtype() == DType::int64;
  for (const std::vector<Number>& slice : slices_of(input, dims)) {
    Number total = 0;
    long double magnitude = 0;
    for (const Number term : slice) {
      total = wraps ? rounded(total + term, DType::int64) : total + term;
      magnitude += std::abs(term.real()) + std::abs(term.imag());
    }
    const auto count = static_cast<long double>(averaged ? slice.size() : 1);
    expected.push_back(total / count);
    slacks.push_back(kTermsEps * epsilon_of(input.dtype()) * static_cast<double>(magnitude / count));
  }
  return holds(result, expected, slacks) << ", from " << describe(input) << " over " << to_text(dims);
}

void check_extremes(const Tensor& input, IntSpan dims) {
  SCOPED_TRACE(to_text(describe(input), " over ", dims));
  std::vector<Number> largest;
  std::vector<Number> positions;
  for (const std::vector<Number>& slice : slices_of(input, dims)) {
    const auto found = std::ranges::max_element(
        slice, [](Number a, Number b) { return !std::isnan(a.real()) && !(a.real() >= b.real()); });
    largest.push_back(*found);
    positions.emplace_back(found - slice.begin());
  }
  EXPECT_TRUE(holds(amax(input, dims), largest));
  if (input.dtype() == DType::boolean) return;
  if (dims.size() == 1) {
    EXPECT_TRUE(holds(argmax(input, dims[0]), positions));
  }
  if (dims.rank() == input.ndim()) {
    EXPECT_TRUE(holds(argmax(input), positions));
  }
}

class Reduce : public ::testing::TestWithParam<DType> {
 protected:
  static bool is_inexact() { return category(GetParam()) >= Category::floating; }
  static bool is_ordered() { return category(GetParam()) != Category::complex; }
};

TEST_P(Reduce, MatchesPlainLoopsInAnyLayout) {
  for (const auto& [shape, dims] : reductions()) {
    for (const Layout layout : kLayouts) {
      const Tensor input = random_tensor(shape, GetParam(), layout);
      EXPECT_TRUE(is_sum(sum(input, dims), input, dims));
      if (is_inexact()) {
        EXPECT_TRUE(is_sum(mean(input, dims), input, dims, true));
      }
      if (is_ordered()) check_extremes(input, dims);
    }
  }
}

TEST_P(Reduce, WritesNothingAroundItsResult) {
  for (const std::int64_t dim : {0, 1}) {
    const Tensor input = random_tensor({37, 37}, GetParam());
    const Guarded out({37}, is_inexact() ? GetParam() : DType::int64);
    EXPECT_TRUE(is_sum(sum_out(out.tensor(), input, dim), input, {dim}));
    EXPECT_TRUE(out.is_intact());
  }
}

TEST_P(Reduce, SumsNothingToZero) {
  EXPECT_TRUE(holds(sum(random_tensor({0, 3}, GetParam()), 0), {0, 0, 0}));
  if (is_inexact()) {
    EXPECT_TRUE(holds(mean(random_tensor({0}, GetParam())), {std::nan("")}));
  }
}

INSTANTIATE_TEST_SUITE_P(, Reduce, ::testing::ValuesIn(members_of(dtypes::all.without(dtypes::storage_only))),
                         dtype_name);

class FloatingReduce : public Reduce {};

TEST_P(FloatingReduce, LetsNanWinFromAnyPosition) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  for (const Dims& shape : {Dims{3, 5}, {19, 37}, {2, 2500}}) {
    const std::int64_t count = count_elements(shape);
    for (std::int64_t position = 0; position < count; position += count / 23 + 1) {
      const Tensor input = random_tensor(shape, GetParam());
      set_element(input, position / 2, kInfinity);
      set_element(input, position, std::copysign(std::nan(""), position % 2 == 0 ? 1 : -1));
      set_element(input, count - 1, position % 3 == 0 ? std::nan("") : -kInfinity);
      for (const Dims& dims : {Dims{0}, {1}, {0, 1}}) {
        check_extremes(input, dims);
        EXPECT_TRUE(is_sum(sum(input, dims), input, dims));
      }
    }
    for (const Dims& dims : {Dims{0}, {1}, {0, 1}}) check_extremes(filled(shape, GetParam(), -kInfinity), dims);
  }
}

TEST_P(FloatingReduce, GivesTheSameBitsOnAnyThreads) {
  for (const auto& [shape, dims] :
       {Reduction{{300007}, {0}}, {{3, 100003}, {1}}, {{601, 523}, {0}}, {{100003, 3}, {0}}}) {
    for (const Layout layout : {Layout::contiguous, Layout::stepped}) {
      const Tensor input = random_tensor(shape, GetParam(), layout);
      EXPECT_TRUE(is_the_same_on_any_threads([&] { return sum(input, dims); })) << describe(input);
      EXPECT_TRUE(is_the_same_on_any_threads([&] { return argmax(input, dims[0]); })) << describe(input);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, FloatingReduce, ::testing::ValuesIn(members_of(dtypes::floating)), dtype_name);

TEST(Argmax, CountsInRowMajorOrderWhateverTheStrides) {
  for (const Layout layout : kLayouts) {
    for (const DType dtype : {DType::int8, DType::float32})
      check_extremes(random_tensor({601, 523}, dtype, layout), {0, 1});
  }
}

/// Equal terms round the same way again and again, which is the worst case of a running sum.
TEST(Sum, StaysWithinItsBoundForEqualTerms) {
  for (const double term : {0.1, 0.7, 1.0 / 3}) {
    for (const Dims& shape : {Dims{1 << 22, 1}, {1 << 20, 3}, {1 << 15, 100}}) {
      const Number total = rounded(term, DType::float32) * static_cast<long double>(shape[0]);
      const double slack = kTermsEps * 0x1p-23 * static_cast<double>(total.real());
      EXPECT_TRUE(holds(sum(filled(shape, DType::float32, term), 0), std::vector(shape[1], total),
                        std::vector(shape[1], slack)));
    }
  }
}

TEST(Sum, AccumulatesHalvesInFloat32) {
  for (const DType half : members_of(dtypes::half)) EXPECT_TRUE(holds(mean(filled({1 << 18}, half, 3)), {3}));
}

}  // namespace
}  // namespace opdock::testing
