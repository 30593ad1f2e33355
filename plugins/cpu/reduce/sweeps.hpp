// Lets a statistic that takes several passes over a leaf be written once, for its rows and for its columns.
#pragma once

#include <algorithm>
#include <cstdint>

#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Each row is one line, which gives one result.
struct Rows {
  static std::int64_t count(const Leaf& leaf) { return leaf.rows; }
  static std::int64_t length(const Leaf& leaf) { return leaf.columns; }

  /// Folds `term(elements)`.
  template <class Op, class T, class Term = Itself>
  static void fold(const Leaf& leaf, typename Op::Lane* results, Term term = {}) {
    fold_rows<Op, T>(leaf, results, Everywhere<Term>{term});
  }

  /// Folds `term(elements, reference)`, with the reference of each line.
  template <class Op, class T, class Lane, class Term>
  static void fold_against(const Leaf& leaf, const Lane* references, Lane* results, Term term) {
    fold_rows<Op, T>(leaf, results, [=](std::int64_t row) OPDOCK_INLINED {
      return [=, reference = Vec<Lane>(references[row])](Vec<Lane> values)
                 OPDOCK_INLINED { return term(values, reference); };
    });
  }
};

/// Likewise, where each column is one line.
struct Columns {
  static std::int64_t count(const Leaf& leaf) { return leaf.columns; }
  static std::int64_t length(const Leaf& leaf) { return leaf.rows; }

  template <class Op, class T, class Term = Itself>
  static void fold(const Leaf& leaf, typename Op::Lane* results, Term term = {}) {
    fold_columns<Op, T>(leaf, results, Everywhere<Term>{term});
  }

  template <class Op, class T, class Lane, class Term>
  static void fold_against(const Leaf& leaf, const Lane* references, Lane* results, Term term) {
    fold_columns<Op, T>(leaf, results, [=](std::int64_t column, auto... left) OPDOCK_INLINED {
      return [=, reference = load(references + column, left...)](Vec<Lane> values)
                 OPDOCK_INLINED { return term(values, reference); };
    });
  }
};

/// Whether `test` gives a true lane for any of `count` values.
template <class T, class Test>
OPDOCK_LANEWISE bool holds_for_any(const T* values, std::int64_t count, Test test) {
  Mask<T> found = first_lanes<T>(0);
  for_each_vector<T>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
    found = found | (test(load(values + index, left...)) & first_lanes<T>(std::min({Vec<T>::kLanes, left...})));
  });
  return any_lane(found);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
