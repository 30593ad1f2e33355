// What opgen writes, and when.
#include <algorithm>
#include <chrono>

#include "workspace.hpp"

namespace opgen {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Output : public Workspace {
 protected:
  /// The definition of the last op of `yaml`.
  static std::string last_definition(const std::string& yaml) {
    const std::string source = generated(yaml, "src/a_ops.cpp");
    return source.substr(std::min(source.rfind("_def {"), source.size()));
  }

  /// The names of the ops that a formula of `x`, `y`, `mode` and `n` uses.
  static std::string uses_of(const std::string& code) {
    std::string yaml;
    for (const char* name : {"add", "sub", "mul", "neg", "eq", "lt", "gt", "logical_not", "bitwise_and", "exp"}) {
      yaml += primitive(name);
    }
    const std::string text =
        last_definition(yaml + formula("f", code, "(Tensor x, Tensor y, Choice[a|b] mode, int n) -> Tensor"));
    std::string names;
    std::istringstream line(text.substr(text.find("kUses[]")));
    for (std::string word; line >> word && word.find("nullptr") == std::string::npos;) {
      if (word.ends_with("\",")) names += word.substr(word.find('"') + 1, word.size() - word.find('"') - 3) + " ";
    }
    return names;
  }
};

TEST_F(Output, RoundsTheResultsOfAnOutsideOpWhateverItsBound) {
  const std::string yaml = primitive("same", ", bound: {ulp: 0, reason: Text.}");
  EXPECT_THAT(generated(yaml, "include/opdock/formulas.hpp"), HasSubstr("exact = true"));
  ASSERT_EQ(mistakes(Options{"acme", "out", {"a.yaml"}, {}}), "");
  EXPECT_THAT(output("include/acme/formulas.hpp"), HasSubstr("exact = false"));
}

TEST_F(Output, IsTheSameEveryTime) {
  const std::string yaml = primitive("exp", ", aliases: [e]") + formula("f", "exp(input)") + composite("g");
  ASSERT_EQ(mistakes(yaml), "");
  const auto first = outputs();
  fs::remove_all("out");
  ASSERT_EQ(mistakes(yaml), "");
  EXPECT_EQ(outputs(), first);
  using testing::Key;
  EXPECT_THAT(first, testing::ElementsAre(Key("include/opdock/args.h"), Key("include/opdock/args.hpp"),
                                          Key("include/opdock/args/a.hpp"), Key("include/opdock/formulas.hpp"),
                                          Key("include/opdock/ops.hpp"), Key("include/opdock/ops/a.hpp"),
                                          Key("reference.md"), Key("src/a_blocks.cpp"), Key("src/a_gpu.cu"),
                                          Key("src/a_lanes.hpp"), Key("src/a_ops.cpp")));
}

TEST_F(Output, IsRewrittenOnlyWhereItChanged) {
  ASSERT_EQ(mistakes(primitive("f", ", method: true")), "");
  const auto long_ago = fs::last_write_time("a.yaml") - std::chrono::hours(1);
  for (const auto& [path, text] : outputs()) fs::last_write_time("out/" + path, long_ago);
  ASSERT_EQ(mistakes(primitive("f", ", method: false")), "");
  for (const auto& [path, text] : outputs()) {
    EXPECT_EQ(fs::last_write_time("out/" + path) != long_ago, path == "src/a_ops.cpp" || path == "reference.md")
        << path;
  }
}

TEST_F(Output, SurvivesAMistake) {
  ASSERT_EQ(mistakes(primitive("f")), "");
  const auto before = outputs();
  ASSERT_NE(mistakes(primitive("g") + composite("g_out")), "");
  EXPECT_EQ(outputs(), before);
}

TEST_F(Output, IsTheSameHoweverTheYamlIsSaved) {
  const std::string first = "- op: f\n  doc: |\n    Größe\n    温度\n  signature: () -> Tensor\n  compose: rule\n";
  const std::string second = "- op: g\n  doc: Text.\n  signature: () -> Tensor\n  compose: rule\n";
  const std::string clean = first + second;
  std::string windows;
  for (const char letter : clean) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  std::string old_mac = clean;
  std::ranges::replace(old_mac, '\n', '\r');
  ASSERT_EQ(mistakes(clean), "");
  const auto expected = outputs();
  const std::string variants[] = {
      "\xef\xbb\xbf" + clean,
      windows,
      old_mac,
      "# A comment\n" + first + "\n# Another\n" + second + "  # A third",
      "%YAML 1.2\n---\n" + first + "...\n---\n---\n" + second,
      "- &base\n " + first.substr(1) + "- {op: g, <<: *base, doc: Text.}",
      first + "- {<<: [{op: g, doc: &text Text.}, {op: h, signature: () -> Tensor}], doc: *text, compose: rule}",
  };
  for (const std::string& saved : variants) {
    EXPECT_EQ(mistakes(saved), "") << saved;
    EXPECT_EQ(outputs(), expected) << saved;
  }
}

TEST_F(Output, OfAnEmptyFileRegistersNothing) {
  for (const char* yaml : {"", "# Nothing yet\n", "[]"}) {
    EXPECT_THAT(generated(yaml, "src/a_ops.cpp"),
                testing::AllOf(HasSubstr("OPDOCK_REGISTER"), Not(HasSubstr("add_op"))));
  }
}

TEST_F(Output, HasOneSpellingOfASchema) {
  EXPECT_THAT(generated(composite("f") +
                            composite("f", ", overload: x",
                                      "( int [ 2 ] ? a=1,* , Choice[ b | c-d ] e, Tensor!  g )->( Tensor h,bool )"),
                        "include/opdock/args/a.hpp"),
              HasSubstr(R"cpp(kSchema = "f.x(int[2]? a, Choice[b|c-d] e, Tensor! g) -> (Tensor h, bool)";)cpp"));
}

TEST_F(Output, GivesOnlyTrailingArgumentsDefaultsInCpp) {
  EXPECT_THAT(generated(composite("f", "", "(int a = 1, *, bool b, float c = 2) -> bool"), "include/opdock/ops/a.hpp"),
              HasSubstr("inline bool f(std::int64_t a, bool b, double c = 2.0) {"));
}

TEST_F(Output, HasFlagsForEachKindOfOp) {
  EXPECT_THAT(last_definition(primitive("f", ", promote: floating, result: real")),
              HasSubstr(".flags = OPDOCK_OP_ELEMENTWISE | OPDOCK_OP_PROMOTES_TO_FLOAT | OPDOCK_OP_RETURNS_REAL | "
                        "OPDOCK_OP_HAS_OUT | OPDOCK_OP_HAS_IN_PLACE | OPDOCK_OP_METHOD,"));
  EXPECT_THAT(last_definition(primitive("f", ", method: false, result: bool", "(Condition a, Operand b) -> Tensor")),
              HasSubstr(".flags = OPDOCK_OP_ELEMENTWISE | OPDOCK_OP_RETURNS_BOOL | OPDOCK_OP_HAS_OUT,"));
  EXPECT_THAT(last_definition("- {op: f, doc: Text., signature: (Tensor a) -> Tensor, view: rule}"),
              HasSubstr(".flags = OPDOCK_OP_COMPOSITE | OPDOCK_OP_VIEW | OPDOCK_OP_METHOD,"));
  EXPECT_THAT(last_definition(composite("f", "", "(int a) -> Tensor[]")), HasSubstr(".flags = OPDOCK_OP_COMPOSITE,"));
  EXPECT_THAT(last_definition(primitive("f", ", divisor: a, if_none: {a: -inf}", "(*, Operand? a) -> Tensor")),
              HasSubstr("OPDOCK_ARG_OPTIONAL | OPDOCK_ARG_KEYWORD_ONLY | OPDOCK_ARG_DIVISOR, 0, {}, nullptr, "
                        "OPDOCK_LIMIT_MINUS_INF}"));
}

TEST_F(Output, ReadsUsesOffAFormula) {
  EXPECT_EQ(uses_of("exp(-x) + x * y - exp(y)"), "exp neg add mul sub ");
  EXPECT_EQ(uses_of("!(x<y) & (x>y)"), "logical_not lt bitwise_and gt ");
  EXPECT_EQ(uses_of("x * -1e-5 * 0x1p+3 * -.5e+2"), "mul ");
  EXPECT_EQ(uses_of("mode == Mode::a && n > 0 ? x : y"), "");
  EXPECT_EQ(uses_of("x * n == 0"), "mul eq ");
  EXPECT_EQ(uses_of("x * kInfinity<double> * static_cast<double>(n) * std::pow(2, n)"), "mul ");
  EXPECT_EQ(uses_of("x / y"), "") << "there is no div";
}

TEST_F(Output, SumsCostsOverUses) {
  EXPECT_THAT(last_definition(primitive("exp", ", cost: 5") + primitive("add") + formula("g", "exp(input) + 1") +
                              formula("f", "g(input) + g(input)")),
              HasSubstr(".cost = 7,"));
}

TEST_F(Output, LetsOverloadsCallEachOther) {
  EXPECT_THAT(last_definition(composite("f", ", uses: [f], aliases: [g]") +
                              composite("f", ", overload: n, uses: [g]", "(int a) -> Tensor")),
              HasSubstr(R"(kUses[] = {"f", nullptr})"));
  EXPECT_THAT(output("include/opdock/ops/a.hpp"),
              HasSubstr("Tensor g(std::int64_t a) {\n  static constinit Op op(\"f.n\")"));
}

TEST_F(Output, IncludesOnlyWhatAFamilyNeeds) {
  EXPECT_THAT(generated(composite("f"), "src/a_blocks.cpp"), Not(HasSubstr("block.hpp")));
  EXPECT_THAT(generated(primitive("f"), "src/a_ops.cpp"), Not(testing::ContainsRegex("formula|a\\.hpp\"")));
  write("a.hpp", "");
  write("a_formulas.hpp", "template <class V> V helper(V x);");
  EXPECT_THAT(generated(formula("f", "helper(input)"), "src/a_ops.cpp"),
              HasSubstr("/a.hpp\"\n#include <opdock/formula/tensor_form.hpp>\n#include <opdock/ops/a.hpp>\n"
                        "#include <opdock/formulas.hpp>"));
}

TEST_F(Output, SendsTheCompilerToTheYamlAndBack) {
  const std::string header = generated(composite("g") + formula("f", "input\\n+ 1"), "include/opdock/formulas.hpp");
  EXPECT_THAT(header, testing::ContainsRegex("\n#line 2 \"/[^\n]*/a.yaml\"\n +return input\n\\+ 1;\n#line"));
  const std::string before = header.substr(0, header.rfind("#line"));
  const auto next_line = std::ranges::count(before, '\n') + 2;
  EXPECT_THAT(header, HasSubstr("#line " + std::to_string(next_line) + " \"opdock/formulas.hpp\""));
}

TEST_F(Output, KeepsTheTypesOfCheckingData) {
  EXPECT_THAT(last_definition(composite("f",
                                        ", oracle: a.b, samples: [1, 1.0, 1e3, '1', -0.0, True, ~, .NaN, .inf, nan, "
                                        "0x10, 18446744073709551615, \"\\\"\\n\"]")),
              HasSubstr(R"({\"samples\": [1, 1.0, 1000.0, \"1\", -0.0, true, null, \"nan\", \"inf\", \"nan\", 16, )"
                        R"(18446744073709551615, \"\\\"\\n\"], \"oracle\": \"a.b\"})"));
}

TEST_F(Output, KeepsTextOutOfCommentsAndMarkup) {
  const std::string yaml = R"yaml(- op: f
  doc: "1. <b>*x*</b> [a](b) `a<b` ``` \\ \n# Two\r#error three"
  signature: (int a) -> Tensor
  compose: rule
  examples: [{a: "```", result: 1}]
)yaml";
  EXPECT_THAT(generated(yaml, "include/opdock/ops/a.hpp"), HasSubstr("``` \\ //\n/// # Two #error three\ninline"));
  EXPECT_THAT(output("reference.md"),
              HasSubstr(R"(1\. \<b\>\*x\*\</b\> \[a\](b) `a<b` \`\`\` \\  \# Two \#error three)"));
  EXPECT_THAT(output("reference.md"), HasSubstr("````\nf(a=\"```\") -> 1\n````\n"));
}

TEST_F(Output, DescribesEachOpInTheReference) {
  EXPECT_THAT(
      generated(primitive("f", ", aliases: [g], examples: [{input: [1.0], result: [2.0]}]"), "reference.md"),
      testing::EndsWith("## a\n\n### `f`\n\n```\nf(Tensor input) -> Tensor\n```\n\nText.\n\nAliases: `g`\n\n"
                        "Dtypes: float32\n\nForms: method, `out=`, `f_`\n\n```\nf(input=[1.0]) -> [2.0]\n```\n"));
}

TEST_F(Output, CopesWithALongChainOfOps) {
  std::string yaml;
  for (int index = 1000; index > 0; --index) {
    yaml += formula("f" + std::to_string(index), "f" + std::to_string(index - 1) + "(input)");
  }
  EXPECT_THAT(generated(yaml + primitive("f0"), "src/a_ops.cpp"), HasSubstr("add_op(opdock::f1000_def::kOp)"));
}

}  // namespace
}  // namespace opgen
