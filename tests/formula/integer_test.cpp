// Integer and bool elementwise ops, against 128-bit arithmetic.
#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <random>
#include <set>
#include <vector>

#include "subjects.hpp"

namespace opdock::testing {
namespace {

__extension__ using Big = __int128;

Big floored(Big a, Big b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

/// Every pair of some edge cases and of random values of each magnitude, with no zero on the right.
template <class T>
class IntegerFormula : public ::testing::Test {
 protected:
  IntegerFormula() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{0,
                          1,
                          2,
                          3,
                          7,
                          static_cast<T>(-1),
                          static_cast<T>(-2),
                          Limits::min(),
                          Limits::min() + 1,
                          Limits::max() - 1,
                          Limits::max()};
    std::mt19937_64 random(4);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    for (int bits = 0; bits < Limits::digits; ++bits) {
      const std::int64_t power = std::int64_t{1} << bits;
      for (const std::int64_t value : {power - 1, power + 1, -power, static_cast<std::int64_t>(random()) >> bits})
        values.push_back(static_cast<T>(value));
    }
    std::ranges::sort(values);
    for (const T left : values) {
      for (const T right : values) {
        if (right == 0) continue;
        lefts_.push_back(left);
        rights_.push_back(right);
      }
    }
  }

  Tensor left() const { return tensor_of(lefts_); }
  Tensor right() const { return tensor_of(rights_); }
  std::set<T> divisors() const { return {rights_.begin(), rights_.end()}; }

  template <class Result = T>
  ::testing::AssertionResult wraps(const Tensor& actual, auto exact) const {
    for (std::size_t row = 0; row < lefts_.size(); ++row) {
      const Result result = actual.data<Result>()[row];
      if (result == static_cast<Result>(exact(Big{lefts_[row]}, Big{rights_[row]}))) continue;
      return ::testing::AssertionFailure() << +lefts_[row] << " and " << +rights_[row] << " gave " << +result;
    }
    return ::testing::AssertionSuccess();
  }

 private:
  std::vector<T> lefts_;
  std::vector<T> rights_;
};
using IntegerTypes = ::testing::Types<std::uint8_t, std::int8_t, std::int16_t, std::int32_t, std::int64_t>;
TYPED_TEST_SUITE(IntegerFormula, IntegerTypes);

TYPED_TEST(IntegerFormula, ArithmeticWraps) {
  EXPECT_TRUE(this->wraps(add(this->left(), this->right(), 3), [](Big a, Big b) { return a + 3 * b; }));
  EXPECT_TRUE(this->wraps(sub(this->left(), this->right()), [](Big a, Big b) { return a - b; }));
  EXPECT_TRUE(this->wraps(mul(this->left(), this->right()), [](Big a, Big b) { return a * b; }));
  EXPECT_TRUE(this->wraps(neg(this->left()), [](Big a, Big) { return -a; }));
  EXPECT_TRUE(this->wraps(abs(this->left()), [](Big a, Big) { return a < 0 ? -a : a; }));
  EXPECT_TRUE(this->wraps(sign(this->left()), [](Big a, Big) { return std::clamp<Big>(a, -1, 1); }));
  EXPECT_TRUE(this->wraps(bitwise_not(this->left()), [](Big a, Big) { return ~a; }));
}

TYPED_TEST(IntegerFormula, DivisionIsExact) {
  EXPECT_TRUE(this->wraps(div(this->left(), this->right(), "trunc"), [](Big a, Big b) { return a / b; }));
  EXPECT_TRUE(this->wraps(div(this->left(), this->right(), "floor"), floored));
  EXPECT_TRUE(this->wraps(floor_divide(this->left(), this->right()), floored));
  EXPECT_TRUE(this->wraps(fmod(this->left(), this->right()), [](Big a, Big b) { return a % b; }));
  EXPECT_TRUE(this->wraps(remainder(this->left(), this->right()), [](Big a, Big b) { return a - floored(a, b) * b; }));
}

TYPED_TEST(IntegerFormula, DivisionByANumberIsExact) {
  for (const TypeParam divisor : this->divisors()) {
    EXPECT_TRUE(this->wraps(floor_divide(this->left(), divisor), [&](Big a, Big) { return floored(a, divisor); }));
    EXPECT_TRUE(this->wraps(div(this->left(), divisor, "floor"), [&](Big a, Big) { return floored(a, divisor); }));
    EXPECT_TRUE(this->wraps(div(this->left(), divisor, "trunc"), [&](Big a, Big) { return a / divisor; }));
    EXPECT_TRUE(
        this->wraps(remainder(this->left(), divisor), [&](Big a, Big) { return a - floored(a, divisor) * divisor; }));
  }
}

TYPED_TEST(IntegerFormula, ZeroDivisorIsAnErrorAtAnyPosition) {
  for (std::size_t position = 0; position < 70; ++position) {
    std::vector<TypeParam> divisors(70, 1);
    divisors[position] = 0;
    EXPECT_THROW(floor_divide(1, tensor_of(divisors)), ValueError);
    EXPECT_THROW(remainder(1, tensor_of(divisors)), ValueError);
  }
}

TYPED_TEST(IntegerFormula, PowersWrapAndNegativeOnesTruncate) {
  EXPECT_TRUE(this->wraps(pow(this->left(), this->right()), [](Big base, Big exponent) {
    if (exponent < 0 && base != 1 && base != -1) return std::uint64_t{0};
    std::uint64_t power = 1;
    for (int bit = 63; bit >= 0; --bit)
      power *= power * (((exponent >> bit) & 1) != 0 ? static_cast<std::uint64_t>(base) : 1);
    return power;
  }));
  EXPECT_TRUE(this->wraps(pow(this->left(), 2), [](Big a, Big) { return a * a; }));
  EXPECT_TRUE(this->wraps(pow(this->left(), 3), [](Big a, Big) { return static_cast<std::int64_t>(a * a) * a; }));
  EXPECT_THROW(pow(this->left(), -1), ValueError);
}

TYPED_TEST(IntegerFormula, ComparisonsSeeEveryBit) {
  EXPECT_TRUE(this->template wraps<bool>(eq(this->left(), this->right()), [](Big a, Big b) { return a == b; }));
  EXPECT_TRUE(this->template wraps<bool>(lt(this->left(), this->right()), [](Big a, Big b) { return a < b; }));
  EXPECT_TRUE(this->template wraps<bool>(ge(this->left(), this->right()), [](Big a, Big b) { return a >= b; }));
  EXPECT_TRUE(this->wraps(maximum(this->left(), this->right()), [](Big a, Big b) { return std::max(a, b); }));
  EXPECT_TRUE(this->wraps(where(lt(this->left(), this->right()), this->left(), this->right()),
                          [](Big a, Big b) { return std::min(a, b); }));
}

TEST(BoolFormula, AnyNonzeroByteIsTrueAndResultsAreZeroOrOne) {
  const auto as = [](const Tensor& bytes, DType dtype) {
    return bytes.as_strided(bytes.shape(), bytes.strides(), 0, dtype);
  };
  const auto bytes = [&](const Tensor& truths) { return values_of<int, std::uint8_t>(as(truths, DType::uint8)); };
  const Tensor a = as(tensor_of<std::uint8_t>({0, 0, 2, 255}), DType::boolean);
  const Tensor b = as(tensor_of<std::uint8_t>({0, 1, 0, 4}), DType::boolean);
  EXPECT_EQ(bytes(add(a, b)), (std::vector{0, 1, 1, 1}));
  EXPECT_EQ(bytes(mul(a, b)), (std::vector{0, 0, 0, 1}));
  EXPECT_EQ(bytes(eq(a, b)), (std::vector{1, 0, 0, 1}));
  EXPECT_EQ(bytes(bitwise_not(a)), (std::vector{1, 1, 0, 0}));
  EXPECT_EQ(values_of<float>(where(a, 1.0, 2.0)), (std::vector<float>{2, 2, 1, 1}));
  EXPECT_THROW(sub(a, 1), TypeError);
}

}  // namespace
}  // namespace opdock::testing
