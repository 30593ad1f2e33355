// Floating and complex elementwise ops: exact cases, half rounding, and independence from position.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

#include "subjects.hpp"

namespace opdock::testing {
namespace {

/// Equal with the sign of a zero, and any NaN to any other.
template <class T>
::testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size()) return ::testing::AssertionFailure() << "the lengths differ";
  for (std::size_t index = 0; index < actual.size(); ++index) {
    const T a = actual[index];
    const T b = expected[index];
    if ((a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b))) continue;
    return ::testing::AssertionFailure() << "element " << index << " is " << std::hexfloat << a << ", not " << b;
  }
  return ::testing::AssertionSuccess();
}

template <class T>
class FloatFormula : public ::testing::Test {
 protected:
  static Tensor of(const std::vector<T>& values) { return tensor_of(values); }
  static ::testing::AssertionResult holds(const Tensor& actual, const std::vector<T>& expected) {
    return same(values_of<T>(actual), expected);
  }
};
using FloatTypes = ::testing::Types<float, double>;
TYPED_TEST_SUITE(FloatFormula, FloatTypes);

TYPED_TEST(FloatFormula, ResultsDoNotDependOnPositionOrNeighbours) {
  for (const Subject& subject : subjects()) {
    const Columns<TypeParam> columns = sample<TypeParam>(subject.arity(), 500, 2);
    std::vector<TypeParam> alone;
    for (std::size_t row = 0; row < columns[0].size(); ++row) {
      Columns<TypeParam> one_row;
      for (const auto& column : columns) one_row.emplace_back(row % 2 == 0 ? 1 : 16, column[row]);
      alone.push_back(subject.compute<TypeParam>(one_row).back());
    }
    EXPECT_TRUE(same(subject.compute<TypeParam>(columns), alone)) << subject.name;
  }
}

TYPED_TEST(FloatFormula, SpecialValuesFollowC99) {
  const Tensor x = this->of({0.0, -0.0, INFINITY, -INFINITY, NAN});
  EXPECT_TRUE(this->holds(exp(x), {1, 1, INFINITY, 0, NAN}));
  EXPECT_TRUE(this->holds(expm1(x), {0.0, -0.0, INFINITY, -1, NAN}));
  EXPECT_TRUE(this->holds(log(x), {-INFINITY, -INFINITY, INFINITY, NAN, NAN}));
  EXPECT_TRUE(this->holds(sin(x), {0.0, -0.0, NAN, NAN, NAN}));
  EXPECT_TRUE(this->holds(cos(x), {1, 1, NAN, NAN, NAN}));
  EXPECT_TRUE(this->holds(cosh(x), {1, 1, INFINITY, INFINITY, NAN}));
  EXPECT_TRUE(this->holds(tanh(x), {0.0, -0.0, 1, -1, NAN}));
  EXPECT_TRUE(this->holds(erf(x), {0.0, -0.0, 1, -1, NAN}));
  EXPECT_TRUE(this->holds(erfc(x), {1, 1, 0, 2, NAN}));
  EXPECT_TRUE(this->holds(sigmoid(x), {0.5, 0.5, 1, 0, NAN}));
  EXPECT_TRUE(this->holds(rsqrt(x), {INFINITY, -INFINITY, 0, NAN, NAN}));
  EXPECT_TRUE(this->holds(pow(x, 0.5), {0, 0, INFINITY, INFINITY, NAN}));
  EXPECT_TRUE(this->holds(pow(x, 0), {1, 1, 1, 1, 1}));
  EXPECT_TRUE(this->holds(pow(1, x), {1, 1, 1, 1, 1}));
}

TYPED_TEST(FloatFormula, PowersThatFitAreExact) {
  for (std::int64_t base = 2; base < 300; ++base) {
    std::vector<TypeParam> exponents;
    std::vector<TypeParam> powers;
    for (std::int64_t power = 1; power >> std::numeric_limits<TypeParam>::digits == 0; power *= base) {
      exponents.push_back(static_cast<TypeParam>(powers.size()));
      powers.push_back(static_cast<TypeParam>(power));
    }
    EXPECT_TRUE(this->holds(pow(base, this->of(exponents)), powers)) << base;
    if (base != 2 && base != 10) continue;
    EXPECT_TRUE(this->holds(base == 2 ? log2(this->of(powers)) : log10(this->of(powers)), exponents));
  }
}

TYPED_TEST(FloatFormula, AnExponentGivesTheSameBitsAsANumberAndAsATensor) {
  const Tensor bases = this->of(sample<TypeParam>(1, 500, 6)[0]);
  for (const TypeParam exponent : std::vector<TypeParam>{0, 0.5, 1, 2, 3, 4, -0.5, -1, -2, 1.75}) {
    const Tensor exponents = this->of(std::vector(bases.numel(), exponent));
    EXPECT_TRUE(this->holds(pow(bases, exponent), values_of<TypeParam>(pow(bases, exponents)))) << exponent;
  }
}

TYPED_TEST(FloatFormula, LimitsAndLogarithmsGiveTheSameBitsAsNumbersAndAsTensors) {
  const Tensor x = this->of(sample<TypeParam>(1, 100, 8)[0]);
  const auto full_of = [&](TypeParam value) { return this->of(std::vector(x.numel(), value)); };
  for (const TypeParam a : special_values<TypeParam>()) {
    EXPECT_TRUE(this->holds(xlogy(x, a), values_of<TypeParam>(xlogy(x, full_of(a))))) << a;
    for (const TypeParam b : special_values<TypeParam>()) {
      EXPECT_TRUE(this->holds(clamp(x, a, b), values_of<TypeParam>(clamp(x, full_of(a), full_of(b))))) << a << " " << b;
    }
  }
}

TYPED_TEST(FloatFormula, ArgumentsOffTheirDefaults) {
  constexpr TypeParam kHighest = std::numeric_limits<TypeParam>::max();
  EXPECT_TRUE(this->holds(round(this->of({0.25, -0.75, kHighest, NAN}), 1),
                          {TypeParam{2} / 10, TypeParam{-8} / 10, kHighest, NAN}));
  EXPECT_TRUE(this->holds(round(this->of({25, -351, INFINITY}), -1), {20, -350, INFINITY}));
  EXPECT_TRUE(this->holds(round(this->of({25, -3, INFINITY}), -400), {0.0, -0.0, INFINITY}));
  EXPECT_TRUE(this->holds(round(this->of({0, 1.5}), 400), {0, 1.5}));
  EXPECT_TRUE(this->holds(nan_to_num(this->of({NAN, INFINITY, -INFINITY}), 1.0, 2.0), {1, 2, -kHighest}));
  EXPECT_TRUE(this->holds(clamp(this->of({-INFINITY, 5, NAN}), std::nullopt, 2), {-INFINITY, 2, NAN}));
  EXPECT_EQ(values_of<bool>(isclose(this->of({NAN, 1, 3}), this->of({NAN, 2, 1}), 0.5, 0.0, true)),
            (std::vector{true, true, false}));
  EXPECT_THROW(clamp(this->of({1})), ValueError);
  EXPECT_THROW(isclose(this->of({1}), 1, -1.0), ValueError);
}

TYPED_TEST(FloatFormula, AlphaIsAppliedWithOneRounding) {
  constexpr TypeParam kEps = std::numeric_limits<TypeParam>::epsilon();
  EXPECT_TRUE(this->holds(sub(this->of({1}), this->of({1 - kEps}), 1 + kEps), {kEps * kEps}));
}

TYPED_TEST(FloatFormula, LerpExtrapolatesFromTheNearerEnd) {
  constexpr TypeParam kHighest = std::numeric_limits<TypeParam>::max();
  EXPECT_TRUE(this->holds(lerp(this->of({0}), this->of({kHighest}), -1), {-kHighest}));
}

TYPED_TEST(FloatFormula, ComplexExp2KeepsTheDigitsOfALargeAngle) {
  using Complex = std::complex<TypeParam>;
  const auto exact = std::polar(1.0L, 1001.5L * std::numbers::ln2_v<long double>);
  const std::complex<long double> actual = *exp2(tensor_of<Complex>({{0, 1001.5}})).template data<Complex>();
  EXPECT_LE(std::abs(actual - exact), 4 * std::numeric_limits<TypeParam>::epsilon());
}

TYPED_TEST(FloatFormula, ComplexFunctionsMatchTheirDefinitions) {
  using Complex = std::complex<TypeParam>;
  using Exact = std::complex<long double>;
  const std::vector<Complex> points{{0.25, -0.125}, {-1.5, 2}, {3, 0.5}, {0x1p-7, 0x1p-8}};
  const Tensor z = tensor_of(points);
  const auto expect = [&](const char* name, const Tensor& actual, auto definition) {
    for (std::size_t index = 0; index < points.size(); ++index) {
      const Exact exact = definition(Exact(points[index]));
      EXPECT_LE(std::abs(Exact(actual.data<Complex>()[index]) - exact),
                4 * std::numeric_limits<TypeParam>::epsilon() * std::abs(exact))
          << name << " of " << points[index];
    }
  };
  static constexpr auto kPi = std::numbers::pi_v<long double>;
  expect("div", div(Complex(2, 1), z), [](Exact w) { return Exact(2, 1) / w; });
  expect("add", add(z, z, Complex(0, 2)), [](Exact w) { return w + Exact(0, 2) * w; });
  expect("exp2", exp2(z), [](Exact w) { return std::pow(2.0L, w); });
  expect("expm1", expm1(z), [](Exact w) { return std::exp(w) - 1.0L; });
  expect("log1p", log1p(z), [](Exact w) { return std::log(w + 1.0L); });
  expect("log2", log2(z), [](Exact w) { return std::log(w) / std::log(2.0L); });
  expect("sinc", sinc(z), [](Exact w) { return std::sin(kPi * w) / (kPi * w); });
  expect("cube", pow(z, 3), [](Exact w) { return w * w * w; });
  expect("pow", pow(z, -3), [](Exact w) { return 1.0L / (w * w * w); });
  EXPECT_TRUE(this->holds(abs(tensor_of<Complex>({{3, -4}, {NAN, INFINITY}})), {5, INFINITY}));
}

TYPED_TEST(FloatFormula, ComplexArithmeticGivesTheSameBitsAloneAndInPlace) {
  using Complex = std::complex<TypeParam>;
  const Columns<TypeParam> parts = sample<TypeParam>(2, 100, 5);
  std::vector<Complex> points(parts[0].size());
  for (std::size_t row = 0; row < points.size(); ++row) points[row] = {parts[0][row], parts[1][row]};
  const auto parts_of = [](const Tensor& tensor) {
    const auto* const first = static_cast<const TypeParam*>(tensor.raw_data());
    return std::vector<TypeParam>(first, first + 2 * tensor.numel());
  };
  const auto compute = [&](const Tensor& z) { return parts_of(((z *= Complex(0.3, 0.7)) += z) /= Complex(-1.1, 0.9)); };
  std::vector<TypeParam> alone;
  for (const Complex point : points) std::ranges::copy(compute(tensor_of<Complex>({point})), std::back_inserter(alone));
  EXPECT_TRUE(same(compute(tensor_of(points)), alone));
}

template <class Half>
void expect_one_rounding_from_float32() {
  std::vector<Half> every(1 << 16);
  for (std::size_t bits = 0; bits < every.size(); ++bits) every[bits].bits = static_cast<std::uint16_t>(bits);
  std::mt19937_64 random(3);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::vector<Tensor> halves;
  std::vector<Tensor> singles;
  for (int operand = 0; operand < 3; ++operand) {
    std::ranges::shuffle(every, random);
    halves.push_back(tensor_of(every));
    singles.push_back(to(halves.back(), DType::float32));
  }
  const auto widen = [](const Tensor& tensor) { return values_of<float>(to(tensor, DType::float32)); };
  for (const Subject& subject : subjects()) {
    if (subject.name == "nan_to_num") continue;  // its defaults are the limits of the dtype
    const Tensor actual = subject.call(halves);
    EXPECT_TRUE(same(widen(actual), widen(to(subject.call(singles), actual.dtype())))) << subject.name;
  }
}

TEST(HalfFormula, Float16RoundsOnceFromFloat32) { expect_one_rounding_from_float32<Float16>(); }
TEST(HalfFormula, BFloat16RoundsOnceFromFloat32) { expect_one_rounding_from_float32<BFloat16>(); }

/// Each argument is a list of bit patterns.
template <class Half>
std::vector<int> sum_of(const std::vector<Half>& a, const std::vector<Half>& b) {
  std::vector<int> bits;
  for (const Half sum : values_of<Half>(add(tensor_of(a), tensor_of(b)))) bits.push_back(sum.bits);
  return bits;
}

TEST(HalfFormula, TiesGoToEvenAndExtremesSurvive) {
  // 1 and its successor plus half an ulp; twice the largest value; twice the least; infinity minus the largest value.
  EXPECT_EQ(
      sum_of<Float16>({{0x3C00}, {0x3C01}, {0x7BFF}, {1}, {0x7C00}}, {{0x1000}, {0x1000}, {0x7BFF}, {1}, {0xFBFF}}),
      (std::vector{0x3C00, 0x3C02, 0x7C00, 2, 0x7C00}));
  EXPECT_EQ(
      sum_of<BFloat16>({{0x3F80}, {0x3F81}, {0x7F7F}, {1}, {0x7F80}}, {{0x3B80}, {0x3B80}, {0x7F7F}, {1}, {0xFF7F}}),
      (std::vector{0x3F80, 0x3F82, 0x7F80, 2, 0x7F80}));
  EXPECT_GT(sum_of<Float16>({{0x7FFF}}, {{0}})[0] & 0x7FFF, 0x7C00);
  EXPECT_GT(sum_of<BFloat16>({{0x7FFF}}, {{0}})[0] & 0x7FFF, 0x7F80);
}

}  // namespace
}  // namespace opdock::testing
