// `softmax` and `layer_norm`.
#include <algorithm>
#include <cmath>
#include <limits>

#include "operands.hpp"

namespace opdock::testing {
namespace {

using Slice = std::vector<double>;

/// Applies `rescale` in place to each slice of `input` along `dim`.
std::vector<Number> rescale_slices(const Tensor& input, int dim, const std::function<void(Slice&)>& rescale) {
  std::vector<Number> values = values_of(input);
  Dims starts(input.shape());
  const Dims strides = contiguous_strides(starts);
  Slice slice(std::exchange(starts[dim], 1));
  for (const std::int64_t start : offsets_of(starts, strides)) {
    for (std::int64_t index = 0; index < std::ssize(slice); ++index) {
      slice[index] = static_cast<double>(values[start + index * strides[dim]].real());
    }
    rescale(slice);
    for (std::int64_t index = 0; index < std::ssize(slice); ++index)
      values[start + index * strides[dim]] = slice[index];
  }
  return values;
}

::testing::AssertionResult takes_softmax(const Tensor& input, int dim) {
  const std::vector<Number> expected = rescale_slices(input, dim, [](Slice& slice) {
    const double peak = std::ranges::max(slice);
    long double total = 0;
    for (double& value : slice) total += value = std::exp(value - peak);
    for (double& value : slice) value = static_cast<double>(value / total);
  });
  std::vector<double> slacks;
  slacks.reserve(expected.size());
  for (const Number value : expected)
    slacks.push_back(8 * epsilon_of(input.dtype()) * static_cast<double>(value.real()));
  const Guarded out(input.shape(), input.dtype());
  softmax_out(out.tensor(), input, dim);
  if (!out.is_intact()) return ::testing::AssertionFailure() << "it wrote outside " << describe(out.tensor());
  return holds(out.tensor(), expected, slacks) << ", from " << describe(input) << " along " << dim;
}

::testing::AssertionResult takes_layer_norm(const Tensor& input, const Tensor& weight = {}, const Tensor& bias = {}) {
  const std::int64_t length = input.size(-1);
  const std::vector<Number> weights = weight.defined() ? values_of(weight) : std::vector<Number>(length, 1);
  const std::vector<Number> biases = bias.defined() ? values_of(bias) : std::vector<Number>(length, 0);
  const std::vector<Number> expected = rescale_slices(input, input.ndim() - 1, [&](Slice& slice) {
    long double mean = 0;
    long double variance = 0;
    for (const double value : slice) mean += value;
    mean /= length;
    for (const double value : slice) variance += (value - mean) * (value - mean);
    const long double scale = 1 / std::sqrt(variance / length + 1e-5);
    for (std::int64_t index = 0; index < length; ++index) {
      slice[index] = static_cast<double>((slice[index] - mean) * scale * weights[index].real() + biases[index].real());
    }
  });
  const Guarded out(input.shape(), input.dtype());
  layer_norm_out(out.tensor(), input, {length}, weight, bias);
  if (!out.is_intact()) return ::testing::AssertionFailure() << "it wrote outside " << describe(out.tensor());
  return holds(out.tensor(), expected, std::vector(expected.size(), 8 * epsilon_of(input.dtype())))
         << ", from " << describe(input);
}

/// Rows that are short, fill several blocks, and are too long for one pass.
std::vector<Dims> row_shapes() {
  return {{1, 1},    {4, 4},     {3, 17},    {301, 3},    {67, 61},    {5, 2051},
          {2051, 5}, {2, 20001}, {3, 5, 19}, {3, 131, 3}, {3, 40, 151}};
}

class Normalise : public ::testing::TestWithParam<DType> {};

TEST_P(Normalise, TakesSoftmaxAlongAnyDimension) {
  for (const Dims& shape : row_shapes()) {
    for (const Layout layout : kLayouts) {
      const Tensor input = random_tensor(shape, GetParam(), layout);
      for (int dim = 0; dim < shape.rank(); ++dim) EXPECT_TRUE(takes_softmax(input, dim));
    }
  }
}

TEST_P(Normalise, TakesLayerNormWithAnyParameters) {
  for (const Dims& shape : row_shapes()) {
    const Tensor weight = random_tensor({shape[shape.rank() - 1]}, GetParam());
    const Tensor bias = random_tensor({shape[shape.rank() - 1]}, GetParam(), Layout::stepped);
    for (const Layout layout : kLayouts) {
      EXPECT_TRUE(takes_layer_norm(random_tensor(shape, GetParam(), layout), weight, bias));
    }
    const Tensor input = random_tensor(shape, GetParam());
    EXPECT_TRUE(takes_layer_norm(input));
    EXPECT_TRUE(takes_layer_norm(input, weight));
    EXPECT_TRUE(takes_layer_norm(input, {}, bias));
  }
}

TEST_P(Normalise, KeepsSpecialValuesToTheirOwnSlices) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const Dims& shape : {Dims{5, 3}, {19, 37}, {3, 20001}}) {
    for (const double special : {std::nan(""), kInfinity, -kInfinity, 60000.0}) {
      const Tensor input = random_tensor(shape, GetParam());
      set_element(input, 2 * shape[1] - 1, special);
      EXPECT_TRUE(takes_softmax(input, 0));
      EXPECT_TRUE(takes_softmax(input, 1));
      EXPECT_TRUE(std::isfinite(special) || takes_layer_norm(input));
    }
    for (const int dim : {0, 1}) EXPECT_TRUE(takes_softmax(filled(shape, GetParam(), -kInfinity), dim));
  }
}

TEST_P(Normalise, GivesTheSameBitsOnAnyThreads) {
  for (const Dims& shape : {Dims{301, 259}, {2, 100003}, {30011, 3}}) {
    const Tensor input = random_tensor(shape, GetParam());
    for (const int dim : {0, 1}) EXPECT_TRUE(is_the_same_on_any_threads([&] { return softmax(input, dim); }));
    EXPECT_TRUE(is_the_same_on_any_threads([&] { return layer_norm(input, {shape[1]}); }));
  }
}

INSTANTIATE_TEST_SUITE_P(, Normalise, ::testing::ValuesIn(members_of(dtypes::floating)), dtype_name);

TEST(LayerNorm, KeepsItsPrecisionFarFromZero) {
  for (const std::int64_t length : {37, 20001}) {
    EXPECT_TRUE(takes_layer_norm(add(random_tensor({3, length}, DType::float32), 1e5)));
  }
}

}  // namespace
}  // namespace opdock::testing
