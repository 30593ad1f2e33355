// Sorts a row that does not fit the cache: threads deal its keys into cells, in order, and then sort each cell.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "order/cells.hpp"
#include "order/short_sort.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Either result may be null.
template <class Key>
class LongSort {
 public:
  LongSort(Row<Key> row, std::byte* values, std::int64_t* indices) : row_(row), values_(values), indices_(indices) {}

  /// Whether the values follow from a count of each key of the range.
  static bool can_count(Range<Key> range, std::int64_t length) {
    return range.span() < std::min<std::uint64_t>(length / 4, kMostCounted);
  }

  /// Returns whether the row was lossy.
  bool run(std::int64_t length) {
    const auto [range, lossy] = survey(row_, length);
    const bool only_counts = indices_ == nullptr && can_count(range, length);
    const Dealer dealer(row_, length, cells_for(row_, length, range, only_counts ? kMostCounted : kMostCells));
    if (only_counts) {
      repeat_keys(range.low, dealer, length);
    } else {
      const Buffer<Key> keys(length);
      dealer.deal(nullptr, keys.data(), indices_);
      sort_cells(dealer, keys.data(), 0, length);
    }
    return lossy;
  }

 private:
  static constexpr std::int64_t kShortestPart = 4096;
  static constexpr std::int64_t kUsualCell = 448;
  /// More would write to more places at once than the second-level cache has lines for.
  static constexpr std::int64_t kMostCells = 2039;
  static constexpr std::int64_t kMostCounted = 1 << 16;

  /// Counts the keys that each thread's part of a row has in each cell.
  class Dealer {
   public:
    Dealer(Row<Key> row, std::int64_t length, const Cells<Key>& cells)
        : row_(row),
          cells_(cells),
          parts_(length, std::max(kShortestPart, 4 * cells.count())),
          stride_(cells.count() + kCacheLineBytes / 8),
          cursors_(parts_.count * stride_),
          starts_(cells.count() + 1) {
      std::fill_n(cursors_.data(), parts_.count * stride_, 0);
      for_each_key([](std::int64_t& count, Key /*key*/, std::int64_t /*index*/) { ++count; });
      std::int64_t total = 0;
      for (std::int64_t cell = 0; cell < cells.count(); ++cell) {
        starts_[cell] = total;
        for (std::int64_t part = 0; part < parts_.count; ++part) {
          total += std::exchange(cursors_[part * stride_ + cell], total);
        }
      }
      starts_[cells.count()] = total;
    }

    /// May be called once. With no `positions`, those are the keys' own.
    void deal(const std::int64_t* positions, Key* to_keys, std::int64_t* to_positions) const {
      if (to_positions == nullptr) {
        return for_each_key([=](std::int64_t& cursor, Key key, std::int64_t /*index*/) { to_keys[cursor++] = key; });
      }
      for_each_key([=](std::int64_t& cursor, Key key, std::int64_t index) {
        const std::int64_t place = cursor++;
        to_keys[place] = key;
        to_positions[place] = positions != nullptr ? positions[index] : index;
      });
    }

    /// Calls `visit(cell, start, count)` for each cell that starts in the range and holds a key.
    template <class Visit>
    void for_each_cell(std::int64_t begin, std::int64_t end, Visit visit) const {
      const std::int64_t* start = std::lower_bound(starts_.data(), starts_.data() + cells_.count(), begin);
      for (; *start < end; ++start) {
        if (start[1] > start[0]) visit(start - starts_.data(), start[0], start[1] - start[0]);
      }
    }

    bool is_exact() const { return cells_.is_exact(); }

   private:
    template <class Step>
    void for_each_key(Step step) const {
      parts_.for_each([&](std::int64_t part, std::int64_t begin, std::int64_t end) {
        const Buffer<std::int32_t> found;
        row_.for_each_chunk(begin, end, [&](const Key* keys, std::int64_t first, std::int64_t count) {
          std::int32_t* const cells = found.data();
          std::int64_t* const cursors = cursors_.data() + part * stride_;
          const Step own_step = step;
          cells_.find(keys, count, [=](std::int64_t index, auto some) OPDOCK_INLINED {
            hn::StoreU(some, typename Cells<Key>::Tag(), cells + index);
          });
#pragma GCC unroll 4
          for (std::int64_t index = 0; index < count; ++index)
            own_step(cursors[cells[index]], keys[index], first + index);
        });
      });
    }

    Row<Key> row_;
    Cells<Key> cells_;
    Parts parts_;
    std::int64_t stride_;
    Buffer<std::int64_t> cursors_;
    Buffer<std::int64_t> starts_;
  };

  /// There is a cell for each key of the range, if that makes no more than `most_exact`.
  static Cells<Key> cells_for(Row<Key> row, std::int64_t length, Range<Key> range, std::int64_t most_exact) {
    constexpr std::int64_t kSamples = Cells<Key>::kSamples;
    const Buffer<Key> samples;
    row.gather_keys(kSamples, [=](std::int64_t sample) { return sample * (length / kSamples); }, samples.data());
    const bool exact = range.span() < static_cast<std::uint64_t>(most_exact);
    // An odd number keeps the cells of evenly spread keys from sharing their sets of the cache.
    const std::int64_t count = exact ? most_exact : std::min(length / kUsualCell | 1, kMostCells);
    return {range, count, samples.data(), 1, row.has_full_floats()};
  }

  static std::pair<Range<Key>, bool> survey(Row<Key> row, std::int64_t length) {
    std::pair<Range<Key>, bool> found;
    std::mutex merging;
    parallel_for(length, 8 * kShortestPart, [&](std::int64_t begin, std::int64_t end) {
      Range<Key> range;
      const bool lossy =
          row.for_each_chunk(begin, end, [&](const Key* keys, std::int64_t /*first*/, std::int64_t count) {
            if (count >= Vec<Key>::kLanes) return range.include(Range<Key>::of(keys, count));
            for (std::int64_t index = 0; index < count; ++index) range.include({keys[index], keys[index]});
          });
      const std::scoped_lock lock(merging);
      found.first.include(range);
      found.second |= lossy;
    });
    return found;
  }

  void write_values(const Key* keys, std::int64_t first, std::int64_t count) const {
    if (values_ != nullptr) row_.codec->decode(keys, values_ + first * row_.codec->size, count, row_.descending);
  }

  void repeat_keys(Key low, const Dealer& dealer, std::int64_t length) const {
    parallel_for(length, 16 * kShortestPart, [&](std::int64_t begin, std::int64_t end) {
      const Buffer<Key> same;
      dealer.for_each_cell(begin, end, [&](std::int64_t cell, std::int64_t start, std::int64_t count) {
        std::fill_n(same.data(), std::min(count, kChunk<Key>), static_cast<Key>(low + cell));
        for (std::int64_t done = 0; done < count; done += kChunk<Key>) {
          write_values(same.data(), start + done, std::min(count - done, kChunk<Key>));
        }
      });
    });
  }

  /// `keys` are those that `dealer` dealt, and are to fill the results from `first` on.
  void sort_cells(const Dealer& dealer, Key* keys, std::int64_t first, std::int64_t length) const {
    if (dealer.is_exact()) return write_all_values(keys, first, length);
    // A cell that would keep one thread busy for long gets them all.
    const std::int64_t large = std::max(length / (4 * num_threads()), kMostInCache);
    const auto sort_some = [&](std::int64_t begin, std::int64_t end, bool large_ones) {
      dealer.for_each_cell(begin, end, [&](std::int64_t /*cell*/, std::int64_t start, std::int64_t count) {
        if ((count > large) != large_ones) return;
        count > kMostInCache ? deal_again(keys + start, first + start, count)
                             : sort_in_cache(keys + start, first + start, count);
      });
    };
    sort_some(0, length, true);
    parallel_for(length, kShortestPart, [&](std::int64_t begin, std::int64_t end) { sort_some(begin, end, false); });
  }

  void write_all_values(const Key* keys, std::int64_t first, std::int64_t count) const {
    parallel_for(values_ != nullptr ? count : 0, 8 * kShortestPart,
                 [&](std::int64_t begin, std::int64_t end) { write_values(keys + begin, first + begin, end - begin); });
  }

  void sort_in_cache(const Key* keys, std::int64_t first, std::int64_t count) const {
    const Buffer<Key> sorted(count);
    if (indices_ == nullptr) {
      sort_keys(keys, count, sorted.data());
    } else {
      const Buffer<std::int32_t> order(count);
      const Buffer<std::int64_t> before(count);
      std::int64_t* const indices = indices_ + first;
      std::copy_n(indices, count, before.data());
      order_keys(keys, 1, count, false, sorted.data(), order.data());
#pragma GCC unroll 4
      for (std::int64_t index = 0; index < count; ++index) indices[index] = before[order[index]];
    }
    write_values(sorted.data(), first, count);
  }

  void deal_again(Key* keys, std::int64_t first, std::int64_t count) const {
    const Range<Key> range = survey(Row<Key>::of_keys(keys), count).first;
    if (range.span() == 0) return write_all_values(keys, first, count);
    std::int64_t* const indices = indices_ != nullptr ? indices_ + first : nullptr;
    std::optional<Dealer> dealer;
    {
      const Buffer<Key> old_keys(count);
      const Buffer<std::int64_t> old_indices(indices != nullptr ? count : 0);
      parallel_for(count, 8 * kShortestPart, [&](std::int64_t begin, std::int64_t end) {
        std::copy(keys + begin, keys + end, &old_keys[begin]);
        if (indices != nullptr) std::copy(indices + begin, indices + end, &old_indices[begin]);
      });
      const Row<Key> row = Row<Key>::of_keys(old_keys.data());
      dealer.emplace(row, count, cells_for(row, count, range, kMostCells));
      dealer->deal(old_indices.data(), keys, indices);
    }
    sort_cells(*dealer, keys, first, count);
  }

  Row<Key> row_;
  std::byte* values_;
  std::int64_t* indices_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
