// Which candidate serves a call on the CPU, and what the core does so that a naive kernel is a correct one.
#include <lab/args.hpp>
#include <lab/ops.hpp>
#include <list>

#include "support.hpp"

namespace opdock::test {
namespace {

class Dispatch : public testing::Test {
 protected:
  /// A loaded plugin that may have a kernel for any op.
  template <class Script>
  const Puppet& plugin(const char* name, Script script) {
    const Puppet& puppet = puppets_.emplace_back(
        name, "devices: cpu\n", [=](Registrar& registrar, OpdockRegistrar& /*raw*/) { script(registrar); });
    puppet.load();
    return puppet;
  }

  /// A kernel of lab::shift that was built for `schema`, and gives 7.
  const Puppet& kernel_built_for(const char* schema) {
    const Puppet& puppet = puppets_.emplace_back("old", "devices: cpu\n", [=](Registrar&, OpdockRegistrar& raw) {
      OpdockKernelDef kernel{};
      kernel.struct_size = sizeof kernel;
      kernel.schema = schema;
      kernel.device = "cpu";
      kernel.dtypes = DTypeSet(DType::float32).bits;
      kernel.run = detail::kernel_function<fill_with<lab::args::bare, 7>>;
      raw.add_kernel(&raw, &kernel);
    });
    puppet.load();
    return puppet;
  }

 private:
  Loaded lab_{"lab", built("tests/plugins/libopdock_lab.so")};
  std::list<Puppet> puppets_;
};

template <int Number, int Priority>
void add_bare(Registrar& registrar) {
  registrar.add_kernel<fill_with<lab::args::bare, Number>>(DType::float32, {.priority = Priority});
}

/// Reverses its input, and so goes wrong if the two overlap or have strides.
void reverse(const lab::args::bare& args, const Tensor& result) {
  const float* input = args.input.data<float>();
  std::reverse_copy(input, input + result.numel(), result.data<float>());
}
void add_reverse(Registrar& registrar) { registrar.add_kernel<reverse>(DType::float32); }

TEST_F(Dispatch, PriorityDecidesAndLoadOrderDoesNot) {
  plugin("middle", add_bare<2, 2>);
  plugin("high", add_bare<3, 3>);
  plugin("low", add_bare<1, 1>);
  EXPECT_THAT(floats(lab::bare(ones({1}))), ElementsAre(3));

  const std::vector<CandidateInfo> order = explain("lab::bare", kCpu, DType::float32);
  ASSERT_EQ(order.size(), 3);
  EXPECT_EQ(order[0].plugin + order[1].plugin + order[2].plugin, "highmiddlelow");
  EXPECT_THAT(order[1].reason, HasSubstr("its priority 2 is below 3"));
}

Outcome take_only_pairs(const lab::args::bare& args, const Tensor& result) {
  if (result.numel() != 2) return Outcome::declined;
  fill_with<lab::args::bare, 9>(args, result);
  return Outcome::done;
}

TEST_F(Dispatch, ADeclinedCallGoesToTheNextCandidate) {
  plugin("picky", [](Registrar& registrar) { registrar.add_kernel<take_only_pairs>(DType::float32, {.priority = 5}); });
  EXPECT_ERROR(PluginError, "lab::bare: every kernel declined this call for float32 on cpu", lab::bare(ones({1})));
  plugin("plain", add_bare<1, 0>);
  EXPECT_THAT(floats(lab::bare(ones({2}))), ElementsAre(9, 9));
  EXPECT_THAT(floats(lab::bare(ones({1}))), ElementsAre(1));
}

TEST_F(Dispatch, AHalfGoesThroughAFloat32KernelAndRoundsOnce) {
  plugin("wide", add_bare<257, 0>);
  const Tensor input = ones({1}, DType::bfloat16);
  Tensor result;
  EXPECT_THAT(served([&] { result = lab::bare(input); }), ElementsAre("lab::bare:wide:widened"));
  EXPECT_EQ(result.dtype(), DType::bfloat16);
  EXPECT_THAT(floats(result), ElementsAre(256));
  EXPECT_ERROR(PluginError, "no kernel serves float64 on cpu", lab::bare(ones({1}, DType::float64)));
}

TEST_F(Dispatch, AWiderKernelComesBeforeTheDecomposition) {
  const Tensor half = ones({2}, DType::float16);
  EXPECT_THAT(served([&] { lab::shift(half); }), ElementsAre("add:cpu", "lab::shift:decomposed"));
  plugin("wide", [](Registrar& registrar) { registrar.add_kernel<fill_with<lab::args::shift, 7>>(DType::float32); });
  EXPECT_THAT(served([&] { lab::shift(half); }), ElementsAre("lab::shift:wide:widened"));
}

TEST_F(Dispatch, ADecompositionNeedsKernelsForItsLeaves) {
  EXPECT_ERROR(PluginError, "it needs lab::bare, which has no float32 kernel on cpu", lab::twice_bare(ones({1})));
  plugin("leaf", add_reverse);
  EXPECT_THAT(floats(lab::twice_bare(counting({3}))), ElementsAre(0, 1, 2));
}

TEST_F(Dispatch, AnOutsideFormulaIsAKernelAndADecomposition) {
  const Tensor input = tensor({-1.0F, 0.0F, 2.0F});
  const auto expected = ElementsAre(testing::FloatEq(-0.11920292F), 0, testing::FloatEq(1.96402758F));
  EXPECT_THAT(served([&] { lab::swish(input, 2); }), ElementsAre("lab::swish:lab"));
  EXPECT_THAT(floats(lab::swish(input, 2)), expected);

  const std::array<Value, 2> args{input, 2};
  OpdockValue result{};
  const auto by_parts = [&] {
    check(opdock_api->call_decomposition(Op("lab::swish").handle(), args.data(), 2, &result));
  };
  EXPECT_THAT(served(by_parts), testing::Contains("exp:cpu"));
  EXPECT_THAT(floats(Tensor::adopt(result.as.tensor)), expected);
}

TEST_F(Dispatch, AnOlderKernelServesCallsThatLeaveNewArgumentsAlone) {
  kernel_built_for("lab::shift(Tensor input) -> Tensor");
  EXPECT_THAT(floats(lab::shift(ones({1}))), ElementsAre(7));
  EXPECT_THAT(floats(lab::shift(ones({1}), 3)), ElementsAre(4));
}

TEST_F(Dispatch, AKernelForAnotherSignatureIsRefusedAlone) {
  const Puppet& puppet = kernel_built_for("lab::shift(Tensor input, float by) -> Tensor");
  EXPECT_THAT(floats(lab::shift(ones({1}))), ElementsAre(2));
  EXPECT_EQ(puppet.info().state, PluginInfo::State::loaded);
  EXPECT_THAT(puppet.info().reason, HasSubstr("was built for lab::shift(Tensor input, float by)"));
}

TEST_F(Dispatch, AKernelForNoDTypeOfItsOpIsReported) {
  const Puppet& puppet = plugin("idle", [](Registrar& registrar) { registrar.add_kernel<reverse>(DType::int16); });
  EXPECT_THAT(puppet.info().reason, HasSubstr("the kernel for lab::bare is for int16, and the op takes float16"));
}

TEST_F(Dispatch, ANumberWrapsInADecompositionAsInItsKernel) {
  const Tensor input = ones({1}, DType::uint8);
  const std::array<Value, 2> args{input, -1};
  OpdockValue result{};
  check(opdock_api->call_decomposition(Op("lab::scale").handle(), args.data(), 2, &result));
  EXPECT_THAT(floats(Tensor::adopt(result.as.tensor)), ElementsAre(255));
  EXPECT_THAT(floats(lab::scale(input, -1)), ElementsAre(255));
}

TEST_F(Dispatch, ADeprecatedOpWarnsOnce) {
  const Log log;
  const Op silu("lab::silu");
  silu.call({ones({1})});
  silu.call({ones({1})});
  EXPECT_THAT(log.lines, ElementsAre("lab::silu is deprecated since 0.1; use lab::swish"));
}

TEST_F(Dispatch, ANaiveKernelIsRightForStridesOverlapAndOtherOutDTypes) {
  plugin("naive", add_reverse);
  EXPECT_THAT(floats(lab::bare(transpose(counting({2, 2}), 0, 1))), ElementsAre(3, 1, 2, 0));
  EXPECT_THAT(floats(lab::bare(slice(counting({3}), 0, std::nullopt, std::nullopt, -1))), ElementsAre(0, 1, 2));

  const Tensor shared = counting({4});
  lab::bare_out(narrow(shared, 0, 1, 3), narrow(shared, 0, 0, 3));
  EXPECT_THAT(floats(shared), ElementsAre(0, 2, 1, 0));

  const Tensor wide = zeros({4}, DType::float64);
  lab::bare_out(slice(wide, 0, 0, 4, 2), tensor({1.0F, 2.0F}));
  EXPECT_THAT(floats(wide), ElementsAre(2, 0, 1, 0));
}

void refuse_index(const lab::args::bare& /*args*/, const Tensor& /*result*/) { fail<IndexError>("no row ", 5); }

TEST_F(Dispatch, AKernelsErrorKeepsItsTypeAndGainsTheOpsName) {
  plugin("failing", [](Registrar& registrar) { registrar.add_kernel<refuse_index>(DType::float32); });
  EXPECT_ERROR(IndexError, "lab::bare: no row 5", lab::bare(ones({1})));
  EXPECT_EQ(lab::bare(ones({0, 3})).numel(), 0) << "no kernel runs for an empty result";
}

TEST_F(Dispatch, MetaInfersShapesWithNoKernel) {
  const Tensor result =
      lab::bare(matmul(empty({1 << 20, 3}, DType::float16, kMeta), ones({3, 1 << 20}, DType::float16, kMeta)));
  EXPECT_THAT(result.shape(), ElementsAre(1 << 20, 1 << 20));
  EXPECT_EQ(result.raw_data(), nullptr);
  EXPECT_ERROR(DeviceError, "no data", to(select(result, 0, 0), kCpu));
}

TEST(Arguments, ErrorsNameTheOpTheArgumentAndWhatCame) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(TypeError, "softmax: 'dim' must be an int, got the float 1.5", Op("softmax").call({x, 1.5}));
  EXPECT_ERROR(TypeError, "exp: 'input' is missing", Op("exp").call({}));
  EXPECT_ERROR(TypeError, "exp: it takes 1 arguments, got 2", Op("exp").call({x, x}));
  EXPECT_ERROR(IndexError, "softmax: 'dim' must be in [-2, 1], got 2", softmax(x, 2));
  EXPECT_ERROR(ValueError, "gelu: 'approximate' must be one of 'none', 'tanh', got 'fast'", gelu(x, "fast"));
  EXPECT_ERROR(ValueError, "add: the shapes [2, 3] and [2] do not broadcast", add(x, ones({2})));
  EXPECT_ERROR(ValueError, "'out' must have the result's shape [2, 3], got [6]", add_out(ones({6}), x, x));
  EXPECT_ERROR(DeviceError, "'other' is on meta, but 'input' is on cpu", add(x, to(x, kMeta)));
}

/// An observer sends every call the long way.
TEST(ShortCuts, GiveWhatTheFullPathGives) {
  for (const DType dtype : {DType::int8, DType::int64, DType::bfloat16, DType::float32, DType::float64}) {
    for (const std::int64_t count : {1, 7, 256, 257}) {
      const Tensor x = to(arange(count), dtype);
      const auto results = [&] {
        std::vector<std::string> texts;
        for (const Tensor& result : {add(x, x, 2), mul(x, 0.1), mul(x, 300), sub(x, (1LL << 40) + 1), lt(x, 2.5),
                                     clamp(x, 1, 5), full_like(x, 3.7), to(x, DType::int16), where(lt(x, 3), x, 2)}) {
          texts.push_back(testing::PrintToString(to_vector<double>(result)) + to_text(result.dtype()));
        }
        return texts;
      };
      std::vector<std::string> in_full;
      served([&] { in_full = results(); });
      EXPECT_EQ(results(), in_full);
    }
  }
}

}  // namespace
}  // namespace opdock::test
