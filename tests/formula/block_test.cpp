// The loop of a block kernel: every kind of step, with every length of tail.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "subjects.hpp"

namespace opdock::testing {
namespace {

constexpr std::int64_t kLength = 1100;  // more than two of the chunks in which half types go through float32

Tensor front(const Tensor& tensor, std::int64_t length) {
  return tensor.as_strided(std::array{length}, tensor.strides());
}

std::string bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.raw_data()),
          static_cast<std::size_t>(tensor.numel() * size_of(tensor.dtype()))};
}

/// Whole numbers and halves, which no dtype turns into zero.
std::vector<Tensor> operands_of(DType dtype) {
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::vector<Tensor> operands;
  for (int operand = 0; operand < 3; ++operand) {
    std::vector<double> values(kLength);
    for (double& value : values) value = 1 + static_cast<double>(random() % 12) / 2;
    operands.push_back(to(tensor_of(values), dtype));
  }
  return operands;
}

class Block : public ::testing::TestWithParam<DType> {};

TEST_P(Block, AShorterCallGivesTheFrontOfALongerOne) {
  const std::vector<Tensor> operands = operands_of(GetParam());
  for (const Subject& subject : subjects()) {
    if (!DTypeSet(subject.def().dtypes).contains(GetParam())) continue;
    const Tensor whole = subject.call(operands);
    for (std::int64_t length = 1; length < kLength; length += length < 130 ? 1 : 191) {
      const Tensor part =
          subject.call({front(operands[0], length), front(operands[1], length), front(operands[2], length)});
      ASSERT_EQ(bytes_of(part), bytes_of(front(whole, length))) << subject.name << " of " << length;
    }
  }
}

TEST_P(Block, InPlaceEveryLengthIsWrittenWholeAndNoFurther) {
  const std::vector<Tensor> operands = operands_of(GetParam());
  const auto expect_in_place = [&](auto write) {
    const Tensor whole = clone(operands[0]);
    write(whole, operands[1]);
    for (std::int64_t length = 1; length < 130; ++length) {
      const Tensor actual = clone(operands[0]);
      write(front(actual, length), front(operands[1], length));
      const std::string written = bytes_of(front(whole, length));
      ASSERT_EQ(bytes_of(actual), written + bytes_of(operands[0]).substr(written.size())) << length;
    }
  };
  expect_in_place([](const Tensor& a, const Tensor& b) { sub_out(a, a, b); });
  expect_in_place([](const Tensor& a, const Tensor& b) { pow_out(a, a, b); });
}

INSTANTIATE_TEST_SUITE_P(EachWidth, Block,
                         ::testing::Values(DType::uint8, DType::int16, DType::int32, DType::int64, DType::float16,
                                           DType::bfloat16, DType::float32, DType::float64),
                         [](const auto& instance) { return std::string(name(instance.param)); });

}  // namespace
}  // namespace opdock::testing
