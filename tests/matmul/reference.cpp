#include "reference.hpp"

#include <cmath>

namespace opdock::testing {
namespace {

using Complex = std::complex<double>;

/// The elements of `tensor` broadcast to `shape`, in a type that multiplies quickly.
template <class Value>
std::vector<Value> flatten(const Tensor& tensor, IntSpan shape) {
  std::vector<Value> values;
  for (const Number number : values_of(tensor, shape)) {
    if constexpr (std::is_integral_v<Value>) {
      values.push_back(static_cast<std::int64_t>(number.real()));
    } else {
      values.emplace_back(number);
    }
  }
  return values;
}

double magnitude_of(Complex value) { return std::abs(value.real()) + std::abs(value.imag()); }
double magnitude_of(std::uint64_t) { return 0; }

/// `columns` is the transpose of the right factor, a matrix or a batch of them.
template <class Value>
::testing::AssertionResult is_product(const Tensor& result, const Tensor& rows, const Tensor& columns,
                                      const Tensor& bias) {
  Dims batch(rows.shape().first(rows.ndim() - 2));
  broadcast_into(batch, columns.shape().first(columns.ndim() - 2));
  const auto flatten_batch = [&](const Tensor& matrices) {
    Dims shape = batch;
    shape.append(matrices.shape().last(2));
    return flatten<Value>(matrices, shape);
  };
  const std::int64_t height = rows.size(-2);
  const std::int64_t width = columns.size(-2);
  const std::int64_t depth = rows.size(-1);
  const std::int64_t count = count_elements(batch) * height * width;
  const std::vector<Value> left = flatten_batch(rows);
  const std::vector<Value> right = flatten_batch(columns);
  const auto addends = bias.defined() ? flatten<Value>(bias, result.shape()) : std::vector<Value>(count);

  std::vector<Number> expected;
  std::vector<double> slacks;
  for (std::int64_t index = 0; index < count; ++index) {
    const Value* row = left.data() + index / width * depth;
    const Value* column = right.data() + (index / width / height * width + index % width) * depth;
    Value total = addends.at(index);
    double magnitude = magnitude_of(total);
    for (std::int64_t term = 0; term < depth; ++term) {
      total += row[term] * column[term];
      magnitude += magnitude_of(row[term]) * magnitude_of(column[term]);
    }
    expected.push_back(rounded(Number(total), std::is_integral_v<Value> ? result.dtype() : DType::complex128));
    slacks.push_back(kTermsEps * epsilon_of(result.dtype()) * magnitude);
  }
  return holds(result, expected, slacks) << ", from rows " << describe(rows) << " and columns " << describe(columns);
}

Tensor as_matrix(const Tensor& tensor) {
  return tensor.ndim() > 1 ? tensor : tensor.as_strided({1, tensor.size(0)}, {0, tensor.stride(0)});
}

}  // namespace

::testing::AssertionResult is_linear(const Tensor& result, const Tensor& input, const Tensor& weight,
                                     const Tensor& bias) {
  const auto judge = category(result.dtype()) == Category::integer ? is_product<std::uint64_t> : is_product<Complex>;
  return judge(result, as_matrix(input), as_matrix(weight), bias);
}

::testing::AssertionResult is_matmul(const Tensor& result, const Tensor& left, const Tensor& right) {
  return is_linear(result, left, right.ndim() > 1 ? transpose(right, -1, -2) : right);
}

}  // namespace opdock::testing
