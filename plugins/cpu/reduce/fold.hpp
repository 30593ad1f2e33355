// Folds rows or columns of elements with an operation on vectors, and makes a Reducer of that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "copy/cast.hpp"
#include "copy/copy.hpp"
#include "reduce/operations.hpp"
#include "reduce/reduce.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class Op>
using LanesOf = Vec<typename Op::Lane>;

/// Elements can be mapped before they are combined. `terms_of(row)`, or `terms_of(column, left...)` for a vector of
/// columns, gives the function of a Vec that does it there. This gives the same one everywhere.
template <class Term>
struct Everywhere {
  Term term;
  OPDOCK_LANEWISE Term operator()(auto... /*place*/) const { return term; }
};

struct Itself {
  OPDOCK_LANEWISE auto operator()(auto values) const { return values; }
};

/// The most vectors that are combined in four chains, which bounds the rounding error. More take several turns.
inline constexpr std::int64_t kChainedVectors = 64;

/// Combines `term_at(0)` to `term_at(count - 1)`, of which there is at least one. Fewer than `Least` make one chain.
template <class Op, std::int64_t Least = 4, class TermAt>
OPDOCK_LANEWISE LanesOf<Op> fold_chained(std::int64_t count, TermAt term_at) {
  LanesOf<Op> first = term_at(0);
  std::int64_t index = 1;
  if (count >= Least) {
    LanesOf<Op> second = term_at(1);
    LanesOf<Op> third = term_at(2);
    LanesOf<Op> fourth = term_at(3);
    for (index = 4; index + 4 <= count; index += 4) {
      first = Op::combine(term_at(index), first);
      second = Op::combine(term_at(index + 1), second);
      third = Op::combine(term_at(index + 2), third);
      fourth = Op::combine(term_at(index + 3), fourth);
    }
    first = Op::combine(Op::combine(first, second), Op::combine(third, fourth));
  }
  for (; index < count; ++index) first = Op::combine(term_at(index), first);
  return first;
}

/// From this length, four chains each read a quarter of a row, which memory serves faster than one run. That holds for
/// narrower vectors on Zen 3, and not for those of AVX-512 on Zen 5.
inline constexpr std::int64_t kQuarteredBytes = 20 << 10;
inline constexpr bool kQuartersRows = kVectorBytes < kCacheLineBytes;

/// Folds kChainedVectors at a time, and combines those pairwise in the way that a binary counter carries.
template <class Op, class T, class Term>
[[gnu::noinline]] LanesOf<Op> fold_pairwise(const T* data, std::int64_t vectors, Term term) {
  constexpr std::int64_t kLanes = LanesOf<Op>::kLanes;
  const std::int64_t quarter = vectors / 4 * kLanes;
  const bool quartered = kQuartersRows && 4 * quarter * std::int64_t{sizeof(T)} >= kQuarteredBytes;
  const std::int64_t gap = quartered ? quarter : kLanes;
  const std::int64_t step = quartered ? kLanes : 4 * kLanes;
  const std::int64_t length = vectors / 4 * step;
  const auto term_at = [&](std::int64_t at) OPDOCK_INLINED { return term(load_as<typename Op::Lane>(data + at)); };
  std::array<LanesOf<Op>, 58> pending;
  std::size_t depth = 0;
  for (std::int64_t chain = 0, at = 0; at < length; ++chain) {
    std::array<LanesOf<Op>, 4> folds{Op::kIdentity, Op::kIdentity, Op::kIdentity, Op::kIdentity};
    for (const std::int64_t end = std::min(at + kChainedVectors / 4 * step, length); at < end; at += step) {
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) folds[part] = Op::combine(term_at(part * gap + at), folds[part]);
    }
    LanesOf<Op> folded = Op::combine(Op::combine(folds[0], folds[1]), Op::combine(folds[2], folds[3]));
    for (std::int64_t carry = chain; carry % 2 != 0; carry /= 2) folded = Op::combine(pending[--depth], folded);
    pending[depth++] = folded;
  }
  LanesOf<Op> total = Op::kIdentity;
  for (std::int64_t at = 4 * quarter; at < vectors * kLanes; at += kLanes) total = Op::combine(total, term_at(at));
  while (depth > 0) total = Op::combine(pending[--depth], total);
  return total;
}

/// Combines neighbouring lanes, first those of `low` and then those of `high`.
template <class Op>
OPDOCK_LANEWISE LanesOf<Op> fold_neighbours(LanesOf<Op> low, LanesOf<Op> high) {
  return Op::combine(even_lanes(low, high), odd_lanes(low, high));
}

/// With as many `lines` as lanes, each lane becomes the fold of one line.
template <class Op, std::int64_t Count>
OPDOCK_LANEWISE LanesOf<Op> fold_lines(const LanesOf<Op>* lines) {
  if constexpr (Count == 1) {
    return *lines;
  } else {
    return fold_neighbours<Op>(fold_lines<Op, Count / 2>(lines), fold_lines<Op, Count / 2>(lines + Count / 2));
  }
}

/// Combines neighbouring lanes, then neighbouring pairs and so on, until every element holds the fold of all.
template <class Op, std::int64_t Bytes = kPartsOf<Op> * sizeof(typename Op::Lane)>
OPDOCK_LANEWISE LanesOf<Op> fold_lanes(LanesOf<Op> line) {
  const TagOf<typename Op::Lane> tag;
  if constexpr (Bytes == kVectorBytes) {
    return line;
  } else if constexpr (Bytes <= 8) {
    const TagOf<hwy::UnsignedFromSize<Bytes>> groups;
    const LanesOf<Op> swapped = hn::BitCast(tag, hn::Reverse2(groups, hn::BitCast(groups, line.raw)));
    return fold_lanes<Op, 2 * Bytes>(Op::combine(line, swapped));
  } else if constexpr (2 * Bytes == kVectorBytes) {
    return Op::combine(line, hn::ConcatLowerUpper(tag, line.raw, line.raw));
  } else {
    return fold_lanes<Op, 2 * Bytes>(Op::combine(line, hn::SwapAdjacentBlocks(line.raw)));
  }
}

/// Folds the lanes of each of `count` lines, up to as many as there are lanes. A line gives the same bits either way.
template <class Op>
inline void fold_each_line(const LanesOf<Op>* lines, std::int64_t count, typename Op::Lane* results) {
  constexpr std::int64_t kLanes = LanesOf<Op>::kLanes;
  if constexpr (kPartsOf<Op> == 1) {
    if (count == kLanes) return store(results, fold_lines<Op, kLanes>(lines));
  }
  for (std::int64_t index = 0; index < count; ++index) {
    store_first_element<Op>(results + index * kPartsOf<Op>, fold_lanes<Op>(lines[index]));
  }
}

/// One result for each row of `leaf`, whose elements are of type T.
template <class Op, class T, class Terms = Everywhere<Itself>>
void fold_rows(const Leaf& leaf, typename Op::Lane* results, Terms terms_of = {}) {
  using Lane = Op::Lane;
  constexpr std::int64_t kLanes = Vec<Lane>::kLanes;
  const auto [data, row_stride, rows, columns, position, settings] = leaf;
  const std::int64_t vectors = columns / kLanes;
  const std::int64_t left = columns % kLanes;
  const Vec<Lane> identity = Op::kIdentity;
  // What is left of a row is read as its last whole vector, if it has one.
  const Mask<Lane> is_left = vectors > 0 ? ~first_lanes<Lane>(kLanes - left) : first_lanes<Lane>(left);
  std::array<Vec<Lane>, kLanes> lines;
  for (std::int64_t first = 0; first < rows; first += kLanes) {
    const std::int64_t count = std::min(kLanes, rows - first);
    for (std::int64_t line = 0; line < count; ++line) {
      const T* row = static_cast<const T*>(data) + (first + line) * row_stride;
      const auto term = terms_of(first + line);
      Vec<Lane> folded = identity;
      if (vectors > kChainedVectors) {
        folded = fold_pairwise<Op>(row, vectors, term);
      } else if (vectors > 0) {
        const auto term_at = [&](std::int64_t index)
                                 OPDOCK_INLINED { return term(load_as<Lane>(row + index * kLanes)); };
        folded = fold_chained<Op>(vectors, term_at);
      }
      Vec<Lane> rest = identity;
      if (left > 0) {
        const Vec<Lane> last = vectors > 0 ? load_as<Lane>(row + columns - kLanes) : load_as<Lane>(row, left);
        rest = where(is_left, term(last), identity);
      }
      lines[line] = Op::combine(folded, rest);
    }
    fold_each_line<Op>(lines.data(), count, results + first * kPartsOf<Op>);
  }
}

/// Fewer rows make one chain for each column, and several vectors of columns run side by side.
inline constexpr std::int64_t kFewRows = 8;

/// Gives the number of columns that it has folded.
template <class Op, class T, class Terms>
OPDOCK_LANEWISE std::int64_t fold_few_rows(const Leaf& leaf, typename Op::Lane* results, Terms terms_of) {
  using Lane = Op::Lane;
  constexpr std::int64_t kLanes = Vec<Lane>::kLanes;
  const auto [data, row_stride, rows, columns, position, settings] = leaf;
  std::int64_t column = 0;
  for (; column + 4 * kLanes <= columns; column += 4 * kLanes) {
    std::array<Vec<Lane>, 4> folds{Op::kIdentity, Op::kIdentity, Op::kIdentity, Op::kIdentity};
    for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        const std::int64_t at = column + part * kLanes;
        const Vec<Lane> values = load_as<Lane>(static_cast<const T*>(data) + row * row_stride + at);
        folds[part] = Op::combine(terms_of(at)(values), folds[part]);
      }
    }
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) store(results + column + part * kLanes, folds[part]);
  }
  return column;
}

/// One result for each column of `leaf`, whose elements are of type T.
template <class Op, class T, class Terms = Everywhere<Itself>>
void fold_columns(const Leaf& leaf, typename Op::Lane* results, Terms terms_of = {}) {
  using Lane = Op::Lane;
  const auto [data, row_stride, rows, columns, position, settings] = leaf;
  const std::int64_t done = rows < kFewRows ? fold_few_rows<Op, T>(leaf, results, terms_of) : 0;
  for (std::int64_t first = 0; first < rows && done < columns; first += kRowsAtOnce) {
    const T* band = static_cast<const T*>(data) + first * row_stride + done;
    const std::int64_t height = std::min(kRowsAtOnce, rows - first);
    map_row(results + done, columns - done, [&](std::int64_t column, auto... left) OPDOCK_INLINED {
      const auto term = terms_of(done + column, left...);
      const Vec<Lane> folded = fold_chained<Op, kFewRows>(height, [&](std::int64_t row) OPDOCK_INLINED {
        return term(load_as<Lane>(band + row * row_stride + column, left...));
      });
      return first == 0 ? Op::combine(Op::kIdentity, folded) : Op::combine(load(results + column, left...), folded);
    });
  }
}

template <class Op>
void merge_lanes(void* partials, const void* later, std::int64_t count, const void* /*settings*/) {
  using Lane = Op::Lane;
  for_each_vector<Lane>(count * kPartsOf<Op>, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
    Lane* const into = static_cast<Lane*>(partials) + index;
    store(into, Op::combine(load(into, left...), load(static_cast<const Lane*>(later) + index, left...)), left...);
  });
}

/// A leaf of elements that each have `parts`, as one of those.
constexpr Leaf in_parts(const Leaf& leaf, int parts) {
  return {leaf.data, leaf.row_stride * parts, leaf.rows, leaf.columns * parts, leaf.position, leaf.settings};
}

/// The reduction whose partial is one element in the lanes of `Op`. The input's elements, or their parts, are of type
/// T.
template <class Op, class T, class Term = Itself>
constexpr Reducer folding(decltype(Reducer::finish) finish = nullptr) {
  using Lane = Op::Lane;
  return {.input = kElementDType<Op, T>,
          .output = kElementDType<Op, Lane>,
          .partial_bytes = kPartsOf<Op> * sizeof(Lane),
          .cost = size_of(dtype_of<Lane>) / size_of(dtype_of<Computed<T>>),
          .ordered = false,
          .along =
              [](const Leaf& leaf, void* partials) {
                fold_rows<Op, T, Everywhere<Term>>(in_parts(leaf, kPartsOf<Op>), static_cast<Lane*>(partials));
              },
          .across =
              [](const Leaf& leaf, void* partials) {
                fold_columns<Op, T, Everywhere<Term>>(in_parts(leaf, kPartsOf<Op>), static_cast<Lane*>(partials));
              },
          .merge = merge_lanes<Op>,
          .finish = finish,
          .copy = copy_tile};
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
