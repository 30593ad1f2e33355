// Each mistake is reported with its place and its cause.
#include <fmt/format.h>

#include <random>

#include "workspace.hpp"

namespace opgen {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct Case {
  std::string yaml;
  std::string message;
};

class Mistakes : public Workspace {
 protected:
  /// Each case has one mistake, and writes nothing.
  static void expect_refused(const std::vector<Case>& cases) {
    for (const auto& [yaml, message] : cases) {
      const std::string report = mistakes(yaml);
      EXPECT_THAT(report, HasSubstr(message)) << yaml;
      EXPECT_THAT(report, testing::MatchesRegex("a\\.yaml:[0-9]+:[0-9]+: [^\n]+")) << yaml;
      EXPECT_FALSE(std::filesystem::exists("out")) << yaml;
    }
  }

  static std::string with_signature(const std::string& signature) { return composite("f", "", signature); }

  /// "int a0, int a1, ..."
  static std::string numbered(const std::string& type, int count) {
    std::string list = type + " a0";
    for (int index = 1; index < count; ++index) list += ", " + type + " a" + std::to_string(index);
    return list;
  }
};

TEST_F(Mistakes, ComeAllAtOnceWithLineAndColumn) {
  EXPECT_EQ(mistakes(R"yaml(- op: first
  doc: Text.
  signatrue: "(Tensor input) -> Tensor"
  compose: rule
- op: second
  doc: Text.
  dtypes: [float32, flaot64]
  signature: "(Tensor input, Scaler alpha) -> Tensor"
  formula: input
)yaml"),
            "a.yaml:3:3: unknown key 'signatrue'; did you mean 'signature'?\n"
            "a.yaml:7:21: unknown dtype 'flaot64'; did you mean 'float64'?\n"
            "a.yaml:8:30: unknown type 'Scaler'; did you mean 'Scalar'?");
}

TEST_F(Mistakes, InABlockOfTextHaveTheirOwnLine) {
  EXPECT_THAT(mistakes(primitive("tanh") + R"yaml(- op: f
  doc: Text.
  signature: (Tensor input) -> Tensor
  dtypes: floating
  formula: |
    input *
      tahn(input)
)yaml"),
              testing::MatchesRegex("a.yaml:8:7: the formula calls 'tahn'.*did you mean 'tanh'\\?"));
}

TEST_F(Mistakes, InYaml) {
  expect_refused({
      {"- {op: f\n", "invalid YAML"},
      {"- op: f\n  formula: a ? b : c\n", "quote a value that holds ': '"},
      {"- op: f\n  doc:\xc2\xa0Text.\n  cost: 1\n", "line 2 has a no-break space"},
      {"- formula: !isnan(input) & other\n", "starts with '!' or '&'"},
      {"- formula: !isnan(input) == other\n", "1:12: YAML reads a leading '!' as a tag"},
      {"- formula: ! input\n", "1:12: YAML reads a leading '!' as a tag"},
      {",", "invalid YAML"},
      {"- *nowhere\n", "invalid YAML"},
      {"- &self [*self]\n", "this alias is inside the value that it stands for"},
      {"- {[a]: b}\n", "a key must be text"},
      {"- {<<: 1}\n", "expected a map for '<<'"},
      {"- doc: caf\xe9\n", "not UTF-8"},
      {std::string("\xff\xfe-\0 \0", 6), "the file is in UTF-16 or UTF-32; save it as UTF-8"},
      {"- doc: \"a\\0b\"\n", "zero byte"},
      {"op: f\n", "expected a list of ops"},
      {"- f\n", "expected an op"},
      {composite("f", ", doc: Again."), "the key 'doc' is given twice"},
  });
}

TEST_F(Mistakes, InKeys) {
  const std::string general = "- {op: f, doc: Text., signature: () -> Tensor, dtypes: all, shape: rule";
  expect_refused({
      {"- {op: f, signature: () -> Tensor, compose: rule}", "the key 'doc' is missing"},
      {"- {op: f, doc: , signature: () -> Tensor, compose: rule}", "expected a single value for 'doc', found nothing"},
      {"- {op: f, doc: Text., signature: () -> Tensor}", "needs one of the keys 'formula', 'shape'"},
      {"- {op: f, doc: Text., signature: () -> Tensor, shape: rule, primitive: true}", "'dtypes' is missing"},
      {"- {op: f, doc: Text., signature: () -> Tensor, compose: 'rule>; evil'}", "cannot name a function"},
      {"- {op: f, doc: Text., signature: () -> Tensor, view: rule}", "the first argument of a view is a Tensor"},
      {composite("f", ", shape: rule"), "cannot have both 'compose' and 'shape'"},
      {composite("f", ", dtypes: [all]"), "an op with 'compose' cannot have 'dtypes'"},
      {composite("f", ", method: maybe"), "'method' is true or false"},
      {composite("f", ", deprecated: {snice: 1, use: g}"), "did you mean 'since'?"},
      {general + "}", "'decompose' is missing"},
      {general + ", decompose: rule}", "'uses' is missing"},
      {general + ", decompose: rule, primitive: true}", "a primitive op has no decomposition"},
      {primitive("f", ", promote: flaoting"), "did you mean 'floating'?"},
      {primitive("f", ", result: int"), "expected one of bool, real"},
      {primitive("f", ", cost: 0.5"), "'cost' is a whole number"},
      {primitive("f", ", divisor: inptu"), "unknown argument 'inptu'; did you mean 'input'?"},
      {primitive("f", ", if_none: {input: inf}"), "'input' is not optional"},
      {primitive("f", ", examples: [{imput: 1, result: 1}]"), "did you mean 'input'?"},
      {primitive("f", ", examples: [{input: 1}]"), "the key 'result' is missing"},
      {primitive("f", ", examples: [{result: 1}]"), "lacks the argument 'input'"},
      {primitive("f", ", samples: [1e999]"), "outside the range of float64"},
      {primitive("f", ", bound: 8"), "expected a map for 'bound'"},
      {primitive("f", ", bound: {ulp: 8}"), "the key 'reason' is missing"},
  });
}

TEST_F(Mistakes, InSignatures) {
  expect_refused({
      {with_signature("Tensor input -> Tensor"), "expected '('"},
      {with_signature("(Tensor input"), "expected ',' or ')', found its end"},
      {with_signature("(Tensor input)"), "expected '->'"},
      {with_signature("(Tensor) -> Tensor"), "expected the name of an argument"},
      {with_signature("(Tensor a, *) -> Tensor"), "a keyword-only argument"},
      {with_signature("() -> Tensor extra"), "nothing after the result"},
      {with_signature("() -> int"), "a result is Tensor"},
      {with_signature("(Tensor a) -> Tensor!"), "needs an argument of that type"},
      {with_signature("(Tensor![] a) -> Tensor!"), "needs an argument of that type"},
      {with_signature("(Tensor[]! a) -> Tensor"), "a list of those is Tensor![]"},
      {with_signature("(int! a) -> Tensor"), "only Tensor takes '!'"},
      {with_signature("(Tensor a, int a) -> Tensor"), "the name 'a' is repeated"},
      {with_signature("(Choice[x-y|x_y] a) -> Tensor"), "the choice 'x_y' is repeated"},
      {with_signature("(int[33] a) -> Tensor"), "from 1 to 32"},
      {with_signature("(int a = 1, int b) -> Tensor"), "'b' is required but follows a default"},
      {with_signature("(" + numbered("int", 25) + ") -> Tensor"), "at most 24 arguments"},
      {with_signature("() -> (" + numbered("Tensor", 7) + ")"), "at most 6 results"},
      {"- {op: f, doc: Text., signature: () -> bool, dtypes: all, shape: rule, primitive: true}",
       "anything but Tensor"},
  });
}

TEST_F(Mistakes, InDefaults) {
  expect_refused({
      {with_signature("(int a = 1.5) -> Tensor"), "the default '1.5' of 'a' is not of type int"},
      {with_signature("(int a = 9223372036854775808) -> Tensor"), "is not of type int"},
      {with_signature("(int a = 0x-1) -> Tensor"), "is not of type int"},
      {with_signature("(Scalar a = +-1) -> Tensor"), "is not of type Scalar"},
      {with_signature("(bool a = 1) -> Tensor"), "is not of type bool"},
      {with_signature("(float a = exit) -> Tensor"), "is not of type float"},
      {with_signature("(int[] a = 1) -> Tensor"), "is not of type int[]"},
      {with_signature("(int[] a = [1, x]) -> Tensor"), "is not of type int[]"},
      {with_signature("(int[] a = [1) -> Tensor"), "is not of type int[]"},
      {with_signature("(int a = None) -> Tensor"), "needs a '?'"},
      {with_signature("(Choice[mean|sum] a = maen) -> Tensor"), "did you mean 'mean'?"},
      {with_signature("(DType a = floating) -> Tensor"), "unknown dtype 'floating'"},
      {with_signature("(Device a = cpu) -> Tensor"), "the only default that a Device can have is None"},
  });
}

TEST_F(Mistakes, InFormulas) {
  expect_refused({
      {formula("f", " "), "the formula is empty"},
      {formula("f", "a", "(Tensor a, int[] b) -> Tensor"), "a formula cannot take the int[] 'b'"},
      {formula("f", "a", "(Tensor! a) -> Tensor"), "a formula cannot write to 'a'"},
      {formula("f", "a", "(Csr a) -> Tensor"), "a formula cannot take 'a' as sparse"},
      {"- {op: f, doc: Text., signature: \"(Tensor a, Tensor b) -> Tensor\", dtypes: [int8], formula: a, sparse: "
       "keeps_zero}",
       "its only tensor"},
      {"- {op: f, doc: Text., signature: (Tensor a) -> Tensor, dtypes: [int8], formula: a, sparse: yes}",
       "'sparse' cannot be 'yes'"},
      {formula("f", "a", "(Tensor a, float? b) -> Tensor"), "'if_none' must say what None means"},
      {formula("f", "a", "(Tensor a, int? b) -> Tensor"), "cannot take 'b' as optional"},
      {formula("f", "a", "(float a) -> Tensor"), "needs a Tensor or Operand"},
      {formula("f", "a", "(Tensor a) -> bool"), "returns one Tensor"},
      {formula("f", "a0", "(" + numbered("Tensor", 9) + ") -> Tensor"), "at most 8 tensor arguments"},
      {"- {op: f, doc: Text., signature: (Tensor a) -> Tensor, dtypes: [int8], formula: a * 0.5}", "0.5 would be cut"},
      {"- {op: f, doc: Text., signature: (Tensor a) -> Tensor, dtypes: [int8], formula: a / 2}", "'/' is ambiguous"},
      {formula("f", "input ^ 2"), "for a power, use pow"},
      {formula("f", "helper(input)"), "calls 'helper', which is neither an op nor in"},
      {"- {op: f, doc: Text., signature: (Tensor a) -> Tensor, dtypes: [int8, float32], formula: {floating: a}}",
       "does not cover int8: add 'integer' or 'else'"},
  });
}

TEST_F(Mistakes, InNames) {
  expect_refused({
      {composite("delete"), "'delete' cannot name an op: it is a keyword in C or C++"},
      {composite("lambda"), "'lambda' cannot name an op: it is a keyword in Python"},
      {composite("args"), "the generated code uses it"},
      {composite("my-op"), "'my-op' cannot name an op"},
      {composite("温度"), "a name is an ASCII letter"},
      {composite(std::string(129, 'f')), "at most 128 characters"},
      {composite("f", ", aliases: [errno]"), "'errno' cannot name an alias"},
      {composite("issubnormal"), "'issubnormal' cannot name an op: it is a macro"},
      {composite("opdock"), "'opdock' cannot name an op: the generated code uses it"},
      {with_signature("(float M_PI) -> Tensor"), "'M_PI' cannot name an argument: it is a macro"},
      {with_signature("(int int64_t) -> Tensor"), "'int64_t' cannot name an argument"},
      {with_signature("(int OpdockValue) -> Tensor"), "a library's names start with Opdock"},
      {with_signature("(int out) -> Tensor"), "'out' cannot name an argument"},
      {with_signature("(Choice[a] Mode) -> Tensor"), "'Mode' cannot name the enum of the Choice 'Mode'"},
      {with_signature("(Choice[a] mode, int Mode) -> Tensor"), "'Mode' cannot name the enum of the Choice 'mode'"},
      {primitive("f", "", "(Tensor input, Choice[l1|L1] norm) -> Tensor"), "'F_NORM_L1' would be generated both"},
      {composite("f", ", examples: [{result: 1}]", "(int result) -> Tensor"), "'result' cannot name an argument"},
      {with_signature("() -> (Tensor values)"), "a lone result has no parentheses and no name"},
      {with_signature("(int from) -> Tensor"), "'from' cannot name an argument"},
      {with_signature("(Choice[default] mode) -> Tensor"), "'default' cannot name a choice"},
      {with_signature("(Choice[a] tensor) -> Tensor"), "'Tensor' cannot name the enum of a Choice"},
  });
}

TEST_F(Mistakes, BetweenOps) {
  const std::string overload = composite("f", ", overload: n", "(int a) -> Tensor");
  expect_refused({
      {composite("f") + composite("f"), "2:8: 'f' is already defined at a.yaml:1:8; a further signature needs"},
      {composite("f") + composite("g", ", aliases: [f]"), "'f' is already defined"},
      {composite("f") + overload + overload, "'f.n' is already defined"},
      {overload, "the overload 'f.n' needs an op 'f'"},
      {overload + composite("f"), "must come after"},
      {primitive("add") + composite("add_"), "'add_' would be generated both for 'add_' and for 'add'"},
      {composite("add_out") + composite("add"), "'add_out' would be generated both"},
      {composite("f") + overload + composite("f_n"), "'args::f_n' would be generated both"},
      {composite("f") + composite("f", ", overload: same"), "'f(const Tensor&)' would be generated both"},
      {composite("softmax") + composite("f", ", uses: [sofmax]"),
       "unknown op 'sofmax' in 'uses'; did you mean 'softmax'?"},
      {composite("e", ", uses: [f]") + composite("f", ", uses: [g]") + formula("g", "f(input)"), "cycle: f -> g -> f"},
      {formula("neg", "-input"), "cycle: neg -> neg"},
      {composite("f", ", deprecated: {since: 1, use: g}"), "unknown op 'g' in 'deprecated'"},
      {composite("f", ", deprecated: {since: 1, use: g}") + composite("g", ", deprecated: {since: 2, use: f}"),
       "the replacements of deprecated ops form a cycle: f -> g -> f"},
  });
}

TEST_F(Mistakes, PastALimit) {
  std::string doubling = "- &a0 [text, text]\n";
  for (int level = 1; level < 60; ++level) {
    doubling += fmt::format("- &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  }
  const std::string open(40, '[');
  const std::string close(40, ']');
  EXPECT_THAT(mistakes(doubling), HasSubstr("aliases expand to more than 8 MiB"));
  EXPECT_THAT(mistakes(std::string(4 << 20, '[')), HasSubstr("nest more than 64 deep"));
  EXPECT_THAT(mistakes(open + open + close + close), HasSubstr("nest more than 64 deep"));
  EXPECT_THAT(mistakes("- &deep " + open + close + "\n- " + open + "*deep" + close), HasSubstr("more than 64 deep"));
  EXPECT_THAT(mistakes(std::string((4 << 20) + 1, '#')), HasSubstr("larger than 4 MiB"));
  EXPECT_THAT(mistakes(formula("f", std::string(4097, '1'))), HasSubstr("at most 4096 characters"));
}

TEST_F(Mistakes, StopAfterFifty) {
  std::string yaml;
  for (int index = 0; index < 100; ++index) yaml += "- 1\n";
  EXPECT_THAT(mistakes(yaml), testing::EndsWith("'signature' and more\nstopping after 50 mistakes"));
}

TEST_F(Mistakes, InDamagedFilesAreAllReportedAsSuch) {
  const std::string whole =
      primitive("add", ", examples: [{a: [1.0, .nan], result: 1}]", "(Operand a, *, Scalar b = 1) -> Tensor") +
      formula("f", "add(a, -1e-5) + k<int> * (m == M::x)", "(Tensor a, Choice[x|y] m = 'x') -> Tensor") +
      composite("g", ", uses: &u [f], samples: *u", "(int[2] a = [1, 2], float? b = None) -> (Tensor c, bool)");
  ASSERT_EQ(mistakes(whole), "");
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  for (int round = 0; round < 500; ++round) {
    std::string damaged = whole;
    const std::string piece = whole.substr(random() % whole.size(), random() % 4);
    damaged.replace(random() % whole.size(), random() % 4, piece);
    EXPECT_THAT(mistakes(damaged), testing::MatchesRegex("(a\\.yaml:[1-9][0-9]*:[1-9][0-9]*: [^\n]+\n?)*")) << damaged;
  }
}

TEST_F(Mistakes, InTheCommand) {
  write("a.yaml", "");
  std::filesystem::create_directory("other");
  write("other/a.yaml", "");
  EXPECT_EQ(mistakes({"acme", "out", {"b.yaml"}, {}}), "b.yaml:1:1: cannot read the file: No such file or directory");
  EXPECT_EQ(mistakes({"acme", "out", {"other"}, {}}), "other:1:1: cannot read the file: Is a directory");
  EXPECT_THAT(mistakes({"acme", "out", {"a.yaml", "other/a.yaml"}, {}}),
              StartsWith("other/a.yaml:1:1: the family 'a'"));
  EXPECT_THAT(mistakes({"../up", "out", {"a.yaml"}, {}}), StartsWith("--pack: '../up' cannot name a pack"));
  EXPECT_THROW(generate({"acme", "a.yaml", {"a.yaml"}, {}}), std::system_error);
}

}  // namespace
}  // namespace opgen
