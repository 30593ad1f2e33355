#include "subnormals.hpp"

#include <opdock/parallel.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace opdock::onednn {
namespace {

constexpr int kFractionBits = 7;
constexpr int kExponentBias = 127;
constexpr std::int64_t kElementsPerThread = 1 << 16;

/// The least biased exponent of an element that is not zero; more than any exponent if there is none.
#ifdef __x86_64__
[[gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]]
#endif
int least_exponent(const BFloat16* elements, std::int64_t lines, std::int64_t stride, std::int64_t length) {
  std::uint16_t least = UINT16_MAX;
  for (std::int64_t line = 0; line < lines; ++line, elements += stride) {
    // Doubling drops the sign, and taking one away makes zero the largest.
    for (std::int64_t index = 0; index < length; ++index) {
      least = std::min(least, static_cast<std::uint16_t>(elements[index].bits * 2 - 1));
    }
  }
  return (least + 1) >> (kFractionBits + 1);
}

void lower(std::atomic<int>& least, int mine) {
  for (int seen = least; mine < seen && !least.compare_exchange_weak(seen, mine);) {
  }
}

int least_exponent(const Tensor& tensor) {
  std::atomic<int> least = UINT8_MAX;
  parallel_for(tensor.numel(), kElementsPerThread, [&](std::int64_t begin, std::int64_t end) {
    lower(least, least_exponent(tensor.data<BFloat16>() + begin, 1, 0, end - begin));
  });
  return least;
}

/// A sum is a multiple of the least last place among its terms. It is zero or normal if that place is normal.
bool may_be_subnormal(int left, int right, int bias) {
  return bias <= kFractionBits || left == 0 || right == 0 || left + right - kExponentBias <= 2 * kFractionBits;
}

/// The least exponent of one operand of every product of the batch.
int least_exponent(const BatchedProduct& batch, Matrix<const BFloat16> MatrixProduct<BFloat16>::* operand,
                   std::int64_t rows, std::int64_t columns) {
  Matrix<const BFloat16> first = batch.at<BFloat16>(0).*operand;
  if (first.column_stride != 1) {
    first = first.transposed();
    std::swap(rows, columns);
  }
  if (first.row_stride == 0) rows = 1;

  std::atomic<int> least = UINT8_MAX;
  parallel_for(batch.count() * rows, kElementsPerThread / columns + 1, [&](std::int64_t line, std::int64_t end) {
    int mine = UINT8_MAX;
    while (line < end) {
      const std::int64_t row = line % rows;
      const std::int64_t lines = std::min(rows - row, end - line);
      const BFloat16* start = (batch.at<BFloat16>(line / rows).*operand).data + row * first.row_stride;
      mine = std::min(mine, first.row_stride == columns ? least_exponent(start, 1, 0, lines * columns)
                                                        : least_exponent(start, lines, first.row_stride, columns));
      line += lines;
    }
    lower(least, mine);
  });
  return least;
}

}  // namespace

int least_exponent_of_right(const BatchedProduct& batch) {
  return least_exponent(batch, &MatrixProduct<BFloat16>::right, batch.first.depth, batch.first.columns);
}

bool may_meet_subnormals(const BatchedProduct& batch, int right_exponent) {
  using Product = MatrixProduct<BFloat16>;
  const MatrixProduct<void>& first = batch.first;
  return may_be_subnormal(
      least_exponent(batch, &Product::left, first.rows, first.depth), right_exponent,
      first.has_bias() ? least_exponent(batch, &Product::bias, first.rows, first.columns) : UINT8_MAX);
}

bool may_meet_subnormals(const Tensor& left, const Tensor& right, const Tensor& bias) {
  return may_be_subnormal(least_exponent(left), least_exponent(right),
                          bias.defined() ? least_exponent(bias) : UINT8_MAX);
}

}  // namespace opdock::onednn
