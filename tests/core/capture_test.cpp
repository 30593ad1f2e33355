// Plans through the C++ layer. tests/python/plans judges what they compute.
#include <sstream>
#include <stdexcept>
#include <tuple>

#include "support.hpp"

namespace opdock::test {
namespace {

TEST(Capture, ReplaysWithClosedOverTensorsAndConstants) {
  const Tensor live = ones({2});
  const Tensor fixed = ones({2});
  const auto function = [&](const Tensor& x, const Tensor& y) { return x * live + (fixed + 1) * y; };
  const CapturedPlan<Tensor> plan = capture({.constants = {fixed}, .fuse = false}, function, live, live);
  fill_(live, 10);
  fill_(fixed, 100);
  EXPECT_THAT(to_vector<float>(plan(tensor({1.F, 2.F}), tensor({3.F, 4.F}))), ElementsAre(16, 28));
  EXPECT_EQ(plan.info().folded_steps, 1);
  EXPECT_EQ(plan.info().fused_steps, 0);
  EXPECT_EQ((std::ostringstream() << plan).str(), plan.to_string());
  EXPECT_THAT(plan.to_graphviz(), testing::StartsWith("digraph"));
  EXPECT_ERROR(TypeError, "2 inputs", plan(live));
  EXPECT_ERROR(ValueError, "[3]", plan(live, ones({3})));
}

TEST(Capture, ReturnsWhatTheFunctionDoes) {
  const Tensor x = tensor({2.F, 1.F});
  const auto [pieces, sorted] = capture([](const Tensor& in) { return std::pair(split(in, 1), sort(in)); }, x)(x);
  ASSERT_EQ(pieces.size(), 2);
  EXPECT_EQ(pieces[1].data<float>(), x.data<float>() + 1);
  EXPECT_THAT(to_vector<std::int64_t>(std::get<1>(sorted)), ElementsAre(1, 0));

  const std::vector<Tensor> several{x, x, x};
  EXPECT_EQ(capture([](const std::vector<Tensor>& all) { return cat(all); }, several)(several).numel(), 6);

  const CapturedPlan<void> step = capture([&] { add_(x, tensor({1.F, 2.F})); });
  step();
  step();
  EXPECT_THAT(to_vector<float>(x), ElementsAre(4, 5));
}

TEST(Capture, RefusesToReadValues) {
  const Tensor real = ones({2});
  Tensor kept;
  capture(
      [&](const Tensor& x) {
        EXPECT_TRUE(is_capturing());
        EXPECT_EQ(to_string(x), "tensor(..., size=(2,), dtype=float32)");
        EXPECT_ERROR(ValueError, "capture", x.data<float>());
        EXPECT_ERROR(ValueError, "capture", to_vector<float>(real));
        EXPECT_ERROR(ValueError, "capture", to_dlpack(real));
        EXPECT_ERROR(ValueError, "capture", item(sum(real)));
        kept = x + 1;
      },
      real);
  EXPECT_ERROR(ValueError, "capture", kept.data<float>());
  EXPECT_ERROR(ValueError, "capture", kept + 1);
  EXPECT_ERROR(ValueError, "not defined", capture([] { return Tensor(); }));
  EXPECT_ERROR(std::out_of_range, "mine", capture([] { throw std::out_of_range("mine"); }));
  EXPECT_FALSE(is_capturing());
}

}  // namespace
}  // namespace opdock::test
