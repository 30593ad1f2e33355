// Runs the code that opgen made of specimen/tools.yaml, against a host that only records what it is asked.
#include <gmock/gmock.h>

#include <array>
#include <limits>
#include <map>
#include <opdock/plugin.hpp>
#include <specimen/args.hpp>
#include <specimen/ops.hpp>
#include <string>
#include <vector>

// Only generated sources need these two; including them here has them linted.
#include "specimen/tools.hpp"
#include "specimen/tools_formulas.hpp"

OpdockStatus opdock_register_specimen(OpdockRegistrar* registrar) noexcept;
extern "C" const char* std_schema_in_c();
extern "C" double weighted_stride_in_c(const OpdockValue* values);

namespace {

using opdock::Tensor;
using opdock::Value;
using testing::ElementsAre;

struct Call {
  std::string op;
  std::vector<OpdockValue> args;
  const OpdockTensor* out;
};

std::vector<Call> calls;
std::map<std::string, const OpdockOpDef*> definitions;
std::map<std::pair<std::string, OpdockDTypeSet>, OpdockBlockFn> blocks;

constexpr OpdockTensor kFloatTensor = [] {
  OpdockTensor tensor{};
  tensor.dtype = OPDOCK_FLOAT32;
  tensor.numel = 1;
  return tensor;
}();
std::array<OpdockTensor, 3> tensors{kFloatTensor, kFloatTensor, kFloatTensor};

/// An op's handle is its name, and every new result is the last of `tensors`.
constexpr OpdockApi kRecordingApi = [] {
  OpdockApi api{};
  api.tensor_retain = api.tensor_release = [](OpdockTensor*) {};
  api.cpu_isa = []() -> std::int32_t { return OPDOCK_ISA_BASELINE; };
  api.find_op = [](const char* name, const OpdockOp** out) -> OpdockStatus {
    *out = reinterpret_cast<const OpdockOp*>(name);
    return OPDOCK_OK;
  };
  api.call = [](const OpdockOp* op, const OpdockValue* args, int32_t count, OpdockValue* results) -> OpdockStatus {
    calls.push_back({reinterpret_cast<const char*>(op), {args, args + count}, results->as.tensor});
    if (results->kind == OPDOCK_VALUE_DEFAULT) *results = Value(Tensor::adopt(&tensors.back()));
    return OPDOCK_OK;
  };
  return api;
}();

std::vector<std::string> strings(const char* const* list) {
  std::vector<std::string> all;
  while (*list != nullptr) all.emplace_back(*list++);
  return all;
}

class GeneratedCode : public testing::Test {
 protected:
  GeneratedCode() {
    OpdockRegistrar collector{};
    collector.add_op = [](OpdockRegistrar*, const OpdockOpDef* op) -> OpdockStatus {
      definitions[op->name] = op;
      return OPDOCK_OK;
    };
    collector.add_kernel = [](OpdockRegistrar*, const OpdockKernelDef* kernel) -> OpdockStatus {
      blocks[{kernel->schema, kernel->dtypes}] = kernel->block;
      return OPDOCK_OK;
    };
    EXPECT_EQ(opdock_register_specimen(&collector), OPDOCK_OK);
    calls.clear();
  }

  /// Runs the block of an op whose first argument is its only operand.
  template <class Args, class T>
  static std::vector<T> run_block(const std::vector<T>& input, Value second = {}) {
    std::vector<T> output(input.size());
    const void* inputs[] = {input.data()};
    const Value args[] = {{}, second};
    const OpdockBlockFn block = blocks.at({Args::kSchema, opdock::DTypeSet(opdock::dtype_of<T>).bits});
    EXPECT_EQ(block(inputs, output.data(), std::ssize(input), args, 0), OPDOCK_OK);
    return output;
  }

  /// What a kernel receives for `std(input, 1.5)`.
  std::vector<OpdockValue> std_arguments() const {
    const OpdockOpDef& op = *definitions.at("specimen::std");
    std::vector<OpdockValue> values{Value(input_), Value(1.5)};
    for (int index = 2; index < op.arg_count; ++index) values.push_back(op.args[index].default_value);
    return values;
  }

  Tensor input_ = Tensor::adopt(tensors.data());
  Tensor out_ = Tensor::adopt(&tensors[1]);
};

TEST_F(GeneratedCode, StubsPassDefaultsAndOutputs) {
  EXPECT_EQ(specimen::ramp(input_).handle(), &tensors.back());
  EXPECT_EQ(&specimen::slope_out(out_, input_, 2), &out_);
  EXPECT_EQ(&specimen::ramp_(input_), &input_);
  ASSERT_EQ(calls.size(), 3);
  for (const Call& call : calls) EXPECT_EQ(call.op, "specimen::ramp");
  EXPECT_EQ(calls[0].args[1].as.real, 0.25);
  EXPECT_EQ(calls[0].out, nullptr);
  EXPECT_EQ(calls[1].args[1].as.real, 2.0);
  EXPECT_EQ(calls[1].out, out_.handle());
  EXPECT_EQ(calls[2].out, input_.handle());
}

TEST_F(GeneratedCode, OverloadsShareAName) {
  const opdock::Scalar count = specimen::index(input_, std::nullopt);
  EXPECT_EQ(count.as.tensor, &tensors.back());
  EXPECT_EQ(calls.at(0).op, "specimen::index.count");
}

TEST_F(GeneratedCode, StubDefaultsAreOfTheRightKinds) {
  specimen::std_out(out_, out_, input_, 1.5);
  std::vector<int> kinds;
  for (const OpdockValue& value : calls.at(0).args) kinds.push_back(value.kind);
  EXPECT_THAT(kinds, ElementsAre(OPDOCK_VALUE_TENSOR, OPDOCK_VALUE_FLOAT, OPDOCK_VALUE_INTS, OPDOCK_VALUE_INTS,
                                 OPDOCK_VALUE_REALS, OPDOCK_VALUE_STRING, OPDOCK_VALUE_DTYPE, OPDOCK_VALUE_NONE,
                                 OPDOCK_VALUE_BOOL, OPDOCK_VALUE_NONE, OPDOCK_VALUE_FLOAT, OPDOCK_VALUE_INT));
}

TEST_F(GeneratedCode, DefaultsUnpackInPlace) {
  const std::vector<OpdockValue> values = std_arguments();
  const auto args = specimen::args::std::unpack(values.data());
  EXPECT_EQ(&args.std, &values[1].as.real);
  EXPECT_EQ(&args.op, &values[11].as.integer);
  EXPECT_THAT(std::vector(args.stride.begin(), args.stride.end()), ElementsAre(3, 3));
  EXPECT_TRUE(args.dim && args.dim->empty());
  EXPECT_EQ(args.weights[1], -std::numeric_limits<double>::infinity());
  EXPECT_EQ(args.mode, specimen::args::std::Mode::b_c);
  EXPECT_EQ(args.dtype, opdock::DType::boolean);
  EXPECT_FALSE(args.device);
  EXPECT_TRUE(args.keep);
  EXPECT_EQ(args.out0.category(), opdock::Category::floating);
  EXPECT_EQ(args.op, -1);
}

TEST_F(GeneratedCode, KernelsInCSeeTheSameArguments) {
  EXPECT_STREQ(std_schema_in_c(), specimen::args::std::kSchema);
  EXPECT_EQ(weighted_stride_in_c(std_arguments().data()), 4.5);
}

TEST_F(GeneratedCode, TextArrivesUnchanged) {
  const OpdockOpDef& op = *definitions.at("specimen::std");
  EXPECT_STREQ(op.doc, "Has \"quotes\", a */, ?\?/, 温度 and a last backslash \\");
  EXPECT_STREQ(op.checking, R"({"examples": [{"input": [1.0, "nan"], "std": 2, "result": [["-inf"], [0]]}]})");
  EXPECT_STREQ(definitions.at("specimen::relu")->deprecated_since, "1.10");
}

TEST_F(GeneratedCode, DefinitionsNameOpsInFull) {
  EXPECT_THAT(strings(definitions.at("specimen::ramp")->aliases), ElementsAre("specimen::slope"));
  EXPECT_THAT(strings(definitions.at("specimen::std")->uses), ElementsAre("add", "specimen::ramp"));
  EXPECT_THAT(strings(definitions.at("specimen::relu")->uses), ElementsAre("relu", "add"));
  EXPECT_STREQ(definitions.at("specimen::relu")->replacement, "specimen::ramp");
  EXPECT_EQ(specimen::args::std::kResultCount, 2);
  EXPECT_EQ(specimen::args::reset_::kResultCount, 0);
}

TEST_F(GeneratedCode, EachCategoryRunsItsOwnFormula) {
  EXPECT_THAT((run_block<specimen::args::ramp, float>({-2, 3}, 0.5)), ElementsAre(-1, 3));
  EXPECT_THAT((run_block<specimen::args::ramp, std::int32_t>({-2, 3}, 1.0)), ElementsAre(0, 3));
}

TEST_F(GeneratedCode, FormulasCallEachOther) {
  EXPECT_THAT((run_block<specimen::args::blend, float>({-4, 3}, 0)), ElementsAre(-1 + -1, 3 + 3));
  EXPECT_THAT((run_block<specimen::args::blend, float>({-4, 3}, 1)), ElementsAre(14 * 10, 7 * 4));
  EXPECT_THAT((run_block<specimen::args::relu, float>({-4, 3})), ElementsAre(1, 4));
}

TEST_F(GeneratedCode, DecompositionsCallTheOpsOfBothPacks) {
  const auto ops_called_by = [&](const char* name, Value second) {
    calls.clear();
    const Value args[] = {input_, second};
    OpdockValue result{};
    EXPECT_EQ(definitions.at(name)->decompose(args, &result), OPDOCK_OK);
    std::vector<std::string> names;
    names.reserve(calls.size());
    for (const Call& call : calls) names.push_back(call.op);
    return names;
  };
  using testing::UnorderedElementsAre;
  EXPECT_THAT(ops_called_by("specimen::blend", 0), UnorderedElementsAre("specimen::ramp", "clamp", "add"));
  EXPECT_THAT(ops_called_by("specimen::blend", 1),
              UnorderedElementsAre("specimen::gap", "specimen::gap", "mul", "mul"));
  EXPECT_THAT(ops_called_by("specimen::relu", {}), ElementsAre("relu", "add"));
}

}  // namespace

const OpdockApi* opdock_api = &kRecordingApi;
