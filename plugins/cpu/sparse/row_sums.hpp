// Shares the rows of a CSR matrix among threads by their entries, for kernels that add up a term for each entry.
//
// A long row is cut into segments, counted from its own start, whose sums are merged as a binary tree. So the bits do
// not depend on which thread has which.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/parallel.hpp>

#include "order/buffer.hpp"
#include "sparse/steps.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {

/// `sum(starts, rows, sums)` writes `width` sums for each of `rows` rows, with at most Sum::kSegment entries in all.
template <class I, class T, class Sum>
class RowSums {
 public:
  RowSums(const I* starts, std::int64_t rows, std::int64_t width, T* sums, const Sum& sum)
      : starts_(starts), rows_(rows), width_(width), sums_(sums), sum_(sum) {}

  /// `entry_work` is in the unit of kBytesPerThread.
  void run(std::int64_t entry_work) const {
    const std::int64_t total = work_before(rows_);
    const std::int64_t parts = std::min<std::int64_t>(total / grain_for(entry_work), num_threads());
    if (parts < 2) return sum_rows(0, rows_);

    const Buffer<Cut> cuts(parts + 1);
    std::int64_t slots = 0;
    cuts[0] = {0, 0, 0};
    for (std::int64_t part = 1; part <= parts; ++part) {
      Cut& cut = cuts[part] = part < parts ? cut_at(total / parts * part) : Cut{rows_, 0, 0};
      if (cut.segment == 0) continue;
      cut.slot = cuts_row_again(cuts.data(), part) ? cuts[part - 1].slot : slots;
      slots = cut.slot + segments_of(cut.row);
    }
    const Buffer<T> partials(slots * width_);
    parallel_for(parts, 1, [&](std::int64_t part, std::int64_t end) {
      for (; part < end; ++part) sum_between(cuts[part], cuts[part + 1], partials.data());
    });
    for (std::int64_t part = 1; part < parts; ++part) {
      if (cuts[part].segment == 0 || cuts_row_again(cuts.data(), part)) continue;
      merge_segments(cuts[part].row, partials.data() + (cuts[part].slot * width_));
    }
  }

 private:
  static constexpr std::int64_t kSegment = Sum::kSegment;
  /// A row costs as much as this many entries.
  static constexpr std::int64_t kRowWork = 4;

  /// The start of a segment. Unless that is a row's first, the row has partial sums from `slot` on.
  struct Cut {
    std::int64_t row;
    std::int64_t segment;
    std::int64_t slot;
  };

  static bool cuts_row_again(const Cut* cuts, std::int64_t part) {
    return cuts[part - 1].row == cuts[part].row && cuts[part - 1].segment > 0;
  }

  std::int64_t work_before(std::int64_t row) const { return starts_[row] + (kRowWork * row); }
  std::int64_t segments_of(std::int64_t row) const { return divide_up(starts_[row + 1] - starts_[row], kSegment); }

  Cut cut_at(std::int64_t work) const {
    const std::int64_t row = first_where(0, rows_ - 1, [&](std::int64_t at) { return work_before(at + 1) > work; });
    return {row, std::min((work - work_before(row)) / kSegment, std::max<std::int64_t>(segments_of(row) - 1, 0)), 0};
  }

  void sum_between(Cut from, const Cut& to, T* partials) const {
    if (from.segment > 0) {
      const std::int64_t end = from.row == to.row ? to.segment : segments_of(from.row);
      sum_segments(from.row, from.segment, end, partials + (from.slot * width_));
      if (from.row++ == to.row) return;
    }
    sum_rows(from.row, to.row);
    sum_segments(to.row, 0, to.segment, partials + (to.slot * width_));
  }

  void sum_rows(std::int64_t row, std::int64_t end) const {
    Buffer<T> partials;
    while (row < end) {
      const std::int64_t limit = starts_[row] + kSegment;
      const std::int64_t next =
          first_where(row, std::min(end, row + kSegment - 1), [&](std::int64_t at) { return starts_[at + 1] > limit; });
      if (next > row) {
        sum_(starts_ + row, next - row, sums_ + (row * width_));
        row = next;
      } else {
        partials.grow(segments_of(row) * width_, 0);
        sum_segments(row, 0, segments_of(row), partials.data());
        merge_segments(row++, partials.data());
      }
    }
  }

  void sum_segments(std::int64_t row, std::int64_t segment, std::int64_t end, T* partials) const {
    for (; segment < end; ++segment) {
      const std::int64_t first = starts_[row] + (segment * kSegment);
      const std::array ends{static_cast<I>(first),
                            static_cast<I>(std::min<std::int64_t>(first + kSegment, starts_[row + 1]))};
      sum_(ends.data(), 1, partials + (segment * width_));
    }
  }

  void merge_segments(std::int64_t row, T* partials) const {
    for (std::int64_t count = segments_of(row); count > 1; count -= count / 2) {
      const T* const upper = partials + ((count - (count / 2)) * width_);
      for (std::int64_t at = 0; at < count / 2 * width_; ++at) partials[at] += upper[at];
    }
    std::copy_n(partials, width_, sums_ + (row * width_));
  }

  const I* starts_;
  std::int64_t rows_;
  std::int64_t width_;
  T* sums_;
  const Sum& sum_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse
