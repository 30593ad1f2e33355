// The onednn plugin: what it serves, what it leaves to the cpu plugin, and that both give the right result.
#include <cmath>
#include <functional>
#include <thread>

#include "reference.hpp"

namespace opdock::testing {
namespace {

/// The plugin that serves the one op that `call` calls.
template <class Call>
std::string server_of(const Call& call) {
  std::string plugin;
  const Observer observer([&](const CandidateInfo& candidate) { plugin += candidate.plugin; });
  call();
  return plugin;
}

/// Checks the product, and gives its server.
std::string checked_matmul(const Tensor& left, const Tensor& right) {
  Tensor result;
  const std::string plugin = server_of([&] { result = matmul(left, right); });
  EXPECT_TRUE(is_matmul(result, left, right));
  return plugin;
}

std::string checked_linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  Tensor result;
  const std::string plugin = server_of([&] { result = linear(input, weight, bias); });
  EXPECT_TRUE(is_linear(result, input, weight, bias));
  return plugin;
}

Tensor floats(IntSpan shape, Layout layout = Layout::contiguous) {
  return random_tensor(shape, DType::float32, layout);
}

TEST(Onednn, ServesLargeProductsOfPlainMatrices) {
  for (const Layout left : {Layout::contiguous, Layout::transposed, Layout::padded}) {
    for (const Layout right : {Layout::contiguous, Layout::transposed, Layout::padded}) {
      EXPECT_EQ(checked_matmul(floats({131, 130}, left), floats({130, 129}, right)), "onednn");
    }
  }
  EXPECT_EQ(checked_matmul(floats({2, 1, 70, 80}), floats({3, 80, 90})), "onednn");
  EXPECT_EQ(checked_linear(floats({2, 140, 90}), floats({100, 90}), floats({100})), "onednn");
}

TEST(Onednn, LeavesTheRestToTheCpuPlugin) {
  EXPECT_EQ(checked_matmul(floats({4, 4}), floats({4, 4})), "cpu");
  EXPECT_EQ(checked_matmul(floats({70, 70}), floats({70, 70})), "cpu");
  EXPECT_EQ(checked_matmul(floats({300, 30}), floats({30, 300})), "cpu");
  for (const Layout layout : {Layout::stepped, Layout::reversed, Layout::repeated}) {
    EXPECT_EQ(checked_matmul(floats({131, 130}, layout), floats({130, 129})), "cpu");
  }
  EXPECT_EQ(checked_linear(floats({131, 130}), floats({129, 130}), floats({131, 1})), "cpu");
  const Tensor doubles = random_tensor({130, 130}, DType::float64);
  EXPECT_EQ(checked_matmul(doubles, doubles), "cpu");
}

/// Only a processor with bfloat16 dot products gives these to oneDNN at all.
TEST(Onednn, NeverFlushesSubnormalBFloat16) {
  const Tensor left = random_tensor({131, 130}, DType::bfloat16);
  checked_matmul(left, random_tensor({130, 129}, DType::bfloat16));
  const Tensor tiny = filled({130, 130}, DType::bfloat16, 0x1p-130);
  EXPECT_EQ(checked_matmul(tiny, filled({130, 130}, DType::bfloat16, 0x1p100)), "cpu");
}

/// Checks a convolution of two groups against the cpu plugin's in float64, and gives its server.
std::string checked_convolution(const Tensor& input, const Tensor& weight, bool transposed) {
  const Tensor bias = floats({transposed ? 2 * weight.size(1) : weight.size(0)});
  const auto convolve = [&](auto prepare) {
    return convolution(prepare(input), prepare(weight), prepare(bias), 2, 1, 2, transposed, transposed ? 1 : 0, 2);
  };
  Tensor result;
  const std::string plugins = server_of([&] { result = convolve(std::identity()); });
  const Tensor exact = convolve([](const Tensor& each) { return to(each, DType::float64); });
  const Tensor terms = convolve([](const Tensor& each) { return abs(to(each, DType::float64)); });
  EXPECT_FALSE(item(any(gt(abs(sub(result, exact)), mul(terms, 16 * 0x1p-23)))).to<bool>());
  EXPECT_TRUE(item(all(eq(isnan(result), isnan(exact)))).to<bool>());
  return plugins.ends_with("onednn") ? "onednn" : "cpu";
}

TEST(Onednn, ServesLargeConvolutionsOfFiniteWeights) {
  for (const bool transposed : {false, true}) {
    const Tensor weight = floats({64, 32, 3, 3});
    EXPECT_EQ(checked_convolution(floats({2, 64, 25, 27}), weight, transposed), "onednn");
    EXPECT_EQ(checked_convolution(permute(floats({2, 25, 27, 64}), {0, 3, 1, 2}), weight, transposed), "onednn");
    EXPECT_EQ(checked_convolution(floats({1, 64, 5, 5}), weight, transposed), "cpu");
    fill_(weight.as_strided({1}, {1}), HUGE_VAL);
    EXPECT_EQ(checked_convolution(floats({2, 64, 25, 27}), weight, transposed), "cpu");
  }
}

TEST(Onednn, SharesItsPrimitivesAmongCallers) {
  const Tensor left = floats({131, 130});
  const Tensor right = floats({130, 129});
  std::array<Tensor, 3> results;
  {
    std::vector<std::jthread> callers;
    callers.reserve(results.size());
    for (Tensor& result : results) callers.emplace_back([&] { result = matmul(left, right); });
  }
  for (const Tensor& result : results) EXPECT_TRUE(is_matmul(result, left, right));
}

}  // namespace
}  // namespace opdock::testing
