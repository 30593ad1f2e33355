// `vecdot`.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plugin.hpp>

#include "vectors/pair_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

inline constexpr DTypeSet kDotDTypes = DType::float32 | DType::float64 | dtypes::complex;
/// Terms are added in runs of `kRunRows`, those sums in groups, and the groups one after another.
inline constexpr std::int64_t kRunRows = 8;
inline constexpr std::int64_t kGroupRows = 32 * kRunRows;
inline constexpr std::int64_t kLongestAcross = 256 * kGroupRows;
/// From the first of these lengths a vector has registers to itself, and past the second it is cut into pieces.
inline constexpr std::int64_t kShortestAlone = 24;
inline constexpr std::int64_t kLongestAlone = 512;

/// Lanewise sums of products, of which the first factor is conjugated.
template <class T>
class ConjugateSums {
  using V = gemm::Register<T>;

 public:
  OPDOCK_LANEWISE void add(V x, V y) {
    straight_ = fma(x, y, straight_);
    if constexpr (ComplexNumber<T>) crossed_ = fma(x, gemm::swap_parts(y), crossed_);
  }

  OPDOCK_LANEWISE V elements() const {
    if constexpr (ComplexNumber<T>) {
      return hn::OddEven((gemm::swap_parts(crossed_) - crossed_).raw, (straight_ + gemm::swap_parts(straight_)).raw);
    } else {
      return straight_;
    }
  }

 private:
  V straight_ = 0;
  V crossed_ = 0;
};

template <class T>
OPDOCK_LANEWISE T total_of(gemm::Register<T> elements) {
  const typename gemm::Register<T>::Tag tag;
  if constexpr (ComplexNumber<T>) {
    return {hn::ReduceSum(tag, hn::OddEven(hn::Zero(tag), elements.raw)),
            hn::ReduceSum(tag, hn::OddEven(elements.raw, hn::Zero(tag)))};
  } else {
    return hn::ReduceSum(tag, elements.raw);
  }
}

/// Each lane has a pair.
template <class T>
void dot_across(const PairBlocks::Sides& sides, std::int64_t count, std::int64_t length) {
  std::array<PairBuffer<T>, 3> buffers;
  T* const totals = buffers[0].data();
  T* const group = totals + kPairBufferBytes / sizeof(T) / 2;
  for (std::int64_t row = 0; row < length; row += kRunRows) {
    const std::int64_t rows = std::min(kRunRows, length - row);
    const Matrix<T> left = buffers[1].read(from_cell(sides[1], row, 0), rows, count);
    const Matrix<T> right = buffers[2].read(from_cell(sides[2], row, 0), rows, count);
    T* const sums = row < kGroupRows ? totals : group;
    const bool opens_group = row % kGroupRows == 0;
    const bool closes_group = sums == group && ((row + rows) % kGroupRows == 0 || row + rows == length);
    for_each_register<T>(count, [&](std::int64_t at, auto... part) OPDOCK_INLINED {
      ConjugateSums<T> run;
#pragma GCC unroll 8
      for (std::int64_t each = 0; each < rows; ++each) {
        run.add(load_elements(left.at(each, 0) + at, part...), load_elements(right.at(each, 0) + at, part...));
      }
      gemm::Register<T> sum = run.elements();
      if (!opens_group) sum += load_elements(sums + at);
      store_elements(sums + at, sum);
      if (closes_group) store_elements(totals + at, sum + load_elements(totals + at));
    });
  }
  buffers[0].write(sides[0], 1, count);
}

/// The lanes run along one pair at a time.
template <class T>
void dot_along(const PairBlocks::Sides& sides, std::int64_t count, std::int64_t length) {
  std::array<PairBuffer<T>, 3> buffers;
  const Matrix<T> left = buffers[1].read(transposed(sides[1]), count, length);
  const Matrix<T> right = buffers[2].read(transposed(sides[2]), count, length);
  for (std::int64_t pair = 0; pair < count; ++pair) {
    std::array<ConjugateSums<T>, 2> sums;
    const auto add = [&](int way, std::int64_t at, auto... part) OPDOCK_INLINED {
      sums[way].add(load_elements(left.at(pair, 0) + at, part...), load_elements(right.at(pair, 0) + at, part...));
    };
    std::int64_t done = 0;
    for (; done + 2 * kWidth<T> <= length; done += 2 * kWidth<T>) {
      add(0, done);
      add(1, done + kWidth<T>);
    }
    for_each_register<T>(length - done,
                         [&](std::int64_t at, auto... part) OPDOCK_INLINED { add(0, done + at, part...); });
    buffers[0].data()[pair] = total_of<T>(sums[0].elements() + sums[1].elements());
  }
  buffers[0].write(sides[0], 1, count);
}

/// For a length of up to kLongestAcross.
inline void dot_blocks(const PairBlocks& blocks, std::int64_t length, DType dtype) {
  visit_dtype<kDotDTypes>(widened(dtype), [&]<class T>() {
    constexpr std::int64_t kCapacity = kPairBufferBytes / sizeof(T);
    if (length >= kShortestAlone && length <= kLongestAlone && blocks.has_compact_vectors()) {
      return blocks.run(kCapacity / length, dot_along<T>);
    }
    // Long vectors give few blocks, which must be narrow enough for each thread to have one.
    const std::int64_t share = std::max<std::int64_t>(divide_up(blocks.run_length(), num_threads()), 64);
    blocks.run(std::min(length >= kShortestAlone ? share : kCapacity, kCapacity / kRunRows), dot_across<T>);
  });
}

/// Cuts each vector into pieces of up to `longest`, of which `strands` interleave, and sums their dot products. So a
/// few long vectors fill the lanes and the threads as many short ones do.
inline void dot_in_pieces(const args::vecdot& args, const VectorPairs& pairs, std::int64_t longest,
                          std::int64_t strands, const Tensor& result) {
  const std::int64_t whole = pairs.length / (longest * strands);
  const std::int64_t rest = pairs.length % (longest * strands);
  Dims shape(pairs.shape);
  shape.insert(0, (whole + (rest >= strands ? 1 : 0)) * strands + rest % strands);
  const Tensor sums = Tensor::allocate(shape, widened(result.dtype()));
  std::int64_t terms_done = 0;
  std::int64_t sums_done = 0;
  struct Pieces {
    std::int64_t groups, length, count;
  };
  for (const auto& [groups, length, count] :
       {Pieces{whole, longest, strands}, {1, rest / strands, strands}, {1, 1, rest % strands}}) {
    if (groups * length * count == 0) continue;
    const auto view = [&](const Tensor& tensor, IntSpan strides, std::int64_t step, std::int64_t size,
                          std::int64_t first) {
      Dims sizes{size, groups, count};
      Dims steps{count * step, size * count * step, step};
      sizes.append(pairs.shape);
      steps.append(strides);
      return tensor.as_strided(sizes, steps, first * step);
    };
    const Tensor x = view(args.x, pairs.left_strides, pairs.left_step, length, terms_done);
    const Tensor y = view(args.y, pairs.right_strides, pairs.right_step, length, terms_done);
    const Tensor to = view(sums, sums.strides().subspan(1), sums.stride(0), 1, sums_done);
    dot_blocks(PairBlocks(VectorPairs(x, y, 0), {&to, &x, &y}, to.strides().subspan(1), 0), length, result.dtype());
    terms_done += groups * length * count;
    sums_done += groups * count;
  }
  sum_out(result, sums, 0);
}

inline Outcome dot_products(const args::vecdot& args, const Tensor& result) {
  const VectorPairs pairs(args.x, args.y, args.dim);
  const PairBlocks blocks(pairs, {&result, &args.x, &args.y}, result.strides(), 0);
  const bool is_broadcast = result.numel() * pairs.length > std::max(args.x.numel(), args.y.numel());
  const bool is_compact = blocks.has_compact_vectors();
  const bool is_real = category(result.dtype()) == Category::floating;
  const bool is_few = blocks.run_length() < 32;
  const std::int64_t longest_strided = is_few ? kGroupRows : kLongestAcross;
  if (pairs.length == 0) {
    copy_(result, 0);
  } else if (is_broadcast ? pairs.length >= kShortestAlone : is_real && is_compact && pairs.length > kLongestAlone) {
    if (!is_real) return Outcome::declined;  // The decomposition conjugates `x` for a matrix product.
    dots_by_matmul(args.x, args.y, args.dim, result);
  } else if (pairs.length <= (is_compact ? kLongestAlone : longest_strided)) {
    dot_blocks(blocks, pairs.length, result.dtype());
  } else if (is_few && blocks.is_compact(1) != blocks.is_compact(2) && args.x.shape() == args.y.shape()) {
    // No cut gives both long runs, so one is turned round to lie like the other.
    const auto compact = [&](int side, const Tensor& input) {
      const Tensor turned = transpose(input, args.dim, -1);
      return transpose(blocks.is_compact(side) ? turned : contiguous(turned), args.dim, -1);
    };
    return dot_products({compact(1, args.x), compact(2, args.y), args.dim}, result);
  } else {
    if (pairs.shape.rank() + 3 > OPDOCK_MAX_RANK) return Outcome::declined;
    dot_in_pieces(args, pairs, is_compact ? kLongestAlone : kGroupRows,
                  is_few && !is_compact ? 16 * divide_up(4, blocks.run_length()) : 1, result);
  }
  return Outcome::done;
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
