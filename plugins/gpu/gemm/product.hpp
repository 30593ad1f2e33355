// What the shared kernels know of a product, and how they finish each of its elements.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <opdock/families/matrix_product.hpp>
#include <opdock/gpu/kernel.hpp>
#include <type_traits>

#include "reduce/collectives.hpp"

namespace opdock::gpu {

/// Integers come here as unsigned, whose products and sums wrap to the same bits.
template <class T>
using Sum = std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, std::uint32_t, Wide<T>>;

/// Calls `visit.template operator()<T>()` with the type in which the kernels read `dtype`.
template <class Visit>
void visit_multiplied(DType dtype, Visit visit) {
  visit_stored<args::matmul::kDTypes>(dtype, [&]<class T>() {
    visit.template operator()<std::conditional_t<std::is_integral_v<T>, Bits<sizeof(T)>, T>>();
  });
}

/// No more terms than this are added one after another, nor more of their sums than half as many.
inline constexpr int kRunTerms = 512;

template <class S>
OPDOCK_GPU S multiply_add(S a, S b, S sum) {
  if constexpr (kIsComplex<S>) {
    return {std::fma(a.real(), b.real(), std::fma(-a.imag(), b.imag(), sum.real())),
            std::fma(a.real(), b.imag(), std::fma(a.imag(), b.real(), sum.imag()))};
  } else if constexpr (std::is_integral_v<S>) {
    return a * b + sum;
  } else {
    return std::fma(a, b, sum);
  }
}

/// The members of every kernel of the product, whatever its dtype.
struct Product {
  static constexpr int kBatchRank = 3;
  enum Side { kLeft, kRight, kBias, kResult };

  /// The bytes of a Sum. Multiplying by a complex 1 would spoil infinities.
  struct Factor {
    TwoWords bytes;
    bool is_one;

    template <class S>
    OPDOCK_GPU S times(S term) const {
      if (is_one) return term;
      S factor;
      __builtin_memcpy(static_cast<void*>(&factor), &bytes, sizeof(S));
      return factor * term;
    }
  };

  MatrixProduct<void> first;
  Offsets<4, kBatchRank + 2> elements;  ///< of the result, over the batch, the rows and the columns
  std::int64_t count;                   ///< of those
  Factor alpha;
  Factor beta;
  /// With more than one, each segment of the depth leaves `count` sums in `partial_sums`, for `Total`.
  std::int64_t segments;
  std::int64_t segment_depth;
  void* partial_sums;
  Divider segment_blocks;

  template <class T>
  OPDOCK_GPU void finish(std::int64_t bias_offset, std::int64_t result_offset, Sum<T> sum) const {
    sum = alpha.times(sum);
    if (first.bias.data != nullptr)
      sum += beta.times(convert<Sum<T>>(static_cast<const T*>(first.bias.data)[bias_offset]));
    static_cast<T*>(first.result.data)[result_offset] = convert<T>(sum);
  }
};

/// A team for each element.
struct TeamProduct : Product {
  Team team;
  bool packed;  ///< both factors run along the depth, in aligned packs

  OPDOCK_GPU std::int64_t element_of(Thread thread, std::int64_t block) const {
    return block * (kThreadsOf<TeamProduct> >> team.size_bits()) + team.number(thread);
  }
};

/// Adds up the segments' sums.
template <class T>
struct Total : TeamProduct {
  using Shared = TeamMemory<Sum<T>>;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const std::int64_t element = element_of(thread, thread.block);
    Sum<T> sum = 0;
    for (std::int64_t segment = team.member(thread); element < count && segment < segments; segment += team.size()) {
      sum += static_cast<const Sum<T>*>(partial_sums)[segment * count + element];
    }
    sum = team_reduce<Receivers::first_member>(thread, team, shared, sum, [](Sum<T> a, Sum<T> b) { return a + b; });
    if (element >= count || team.member(thread) != 0) return;
    const auto offsets = elements.at(element);
    finish<T>(offsets[kBias], offsets[kResult], sum);
  }
};

/// Each element as a dot product of its own: for vectors, thin matrices and small ones.
template <class T>
struct Dots : TeamProduct {
  using S = Sum<T>;
  using Shared = TeamMemory<S>;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const Divider::Result place = segment_blocks.divide(thread.block);
    const std::int64_t element = element_of(thread, place.remainder);
    const auto offsets = elements.at(element < count ? element : 0);
    const std::int64_t start = place.quotient * segment_depth;
    const std::int64_t length = std::min(first.depth - start, std::int64_t{segment_depth});
    const T* const left = static_cast<const T*>(first.left.data) + offsets[kLeft] + start * first.left.column_stride;
    const T* const right = static_cast<const T*>(first.right.data) + offsets[kRight] + start * first.right.row_stride;
    S sum = share_of(left, right, element < count ? static_cast<int>(length) : 0, team.member(thread));
    sum = team_reduce<Receivers::first_member>(thread, team, shared, sum, [](S a, S b) { return a + b; });
    if (element >= count || team.member(thread) != 0) return;
    if (segments > 1) {
      static_cast<S*>(partial_sums)[place.quotient * count + element] = sum;
    } else {
      finish<T>(offsets[kBias], offsets[kResult], sum);
    }
  }

  /// Each turn has several loads on their way at once.
  OPDOCK_GPU S share_of(const T* left, const T* right, int length, int member) const {
    constexpr int kPack = kPackSize<T>;
    constexpr int kTurn = 4;
    const int step = team.size();
    S sum = 0;
    const int packs = packed ? length / (2 * kPack * step) * 2 * step : 0;
    OPDOCK_NO_UNROLL
    for (int pack = member; pack < packs; pack += 2 * step) {
      const Pack<T> lefts[]{load_pack<kPack>(left + pack * kPack), load_pack<kPack>(left + (pack + step) * kPack)};
      const Pack<T> rights[]{load_pack<kPack>(right + pack * kPack), load_pack<kPack>(right + (pack + step) * kPack)};
      OPDOCK_UNROLL
      for (int each = 0; each < 2 * kPack; ++each) {
        sum = multiply_add(convert<S>(lefts[each / kPack][each % kPack]),
                           convert<S>(rights[each / kPack][each % kPack]), sum);
      }
    }
    OPDOCK_NO_UNROLL
    for (int start = packs * kPack + member; start < length; start += kTurn * step) {
      S lefts[kTurn];
      S rights[kTurn];
      OPDOCK_UNROLL
      for (int each = 0; each < kTurn; ++each) {
        const int term = start + each * step;
        lefts[each] = term < length ? convert<S>(left[term * first.left.column_stride]) : S(0);
        rights[each] = term < length ? convert<S>(right[term * first.right.row_stride]) : S(0);
      }
      OPDOCK_UNROLL
      for (int each = 0; each < kTurn; ++each) sum = multiply_add(lefts[each], rights[each], sum);
    }
    return sum;
  }
};

}  // namespace opdock::gpu
