// Making many rows by one table, which says for each cell of the result where in the source's row it is.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "copy/narrow.hpp"
#include "order/buffer.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

struct RowEnds {
  std::byte* to;
  const std::byte* from;
};

/// Each vector of a row of the result is put together from a few windows of the source's row, by permutes.
class Picker {
 public:
  /// It takes this many rows to repay a plan, and this many are written side by side.
  static constexpr std::int64_t kFewestRows = 8;
  static constexpr std::int64_t kRowsAtOnce = 4;

  /// Whether a table for rows of this kind is worth making. Longer cells are quicker copied whole.
  static constexpr bool suits(std::int64_t rows, std::int64_t cells, std::int64_t cell_bytes) {
    constexpr std::int64_t kLongestRow = 32 << 10;
    return kHasPermutes && rows >= kFewestRows && cell_bytes < kVectorBytes / 2 && cells <= kLongestRow / cell_bytes;
  }

  Picker() {}  // NOLINT(modernize-use-equals-default): the default would clear the buffers

  /// `sources` are in bytes, and within the first `source_bytes` of a row, all of which may be read. A negative one
  /// stands for a cell of the element `fill`, or of zeros. False where vectors would gain nothing.
  bool plan(std::span<const std::int64_t> sources, std::int64_t cell_bytes, std::int64_t source_bytes,
            std::span<const std::byte> fill = {}) {
    bytes_ = std::ssize(sources) * cell_bytes;
    if (std::min(bytes_, source_bytes) < kVectorBytes || source_bytes > INT32_MAX) return false;
    fill_ = {};
    for (std::int64_t at = 0; !fill.empty() && at < kVectorBytes; at += std::ssize(fill)) {
      std::memcpy(&fill_[at], fill.data(), fill.size());
    }
    std::int64_t units = cell_bytes | source_bytes;
    for (const std::int64_t source : sources) units |= std::max<std::int64_t>(source, 0);
    if (units % 4 == 0) return plan_in<std::int32_t>(sources, cell_bytes, source_bytes);
    if (units % 2 == 0) return plan_in<std::int16_t>(sources, cell_bytes, source_bytes);
    return plan_in<std::int8_t>(sources, cell_bytes, source_bytes);
  }

  /// Writes the `count` rows that `ends_of(number)` gives.
  template <class EndsOf>
  void pick(std::int64_t count, EndsOf ends_of) const {
    for (std::int64_t first = 0; first < count; first += kRowsAtOnce) {
      Rows rows;
      for (std::int64_t row = 0; row < kRowsAtOnce; ++row) rows[row] = ends_of(std::min(first + row, count - 1));
      (this->*write_)(rows);
    }
  }

 private:
  using Rows = std::array<RowEnds, kRowsAtOnce>;
  using Bytes = std::array<std::byte, kVectorBytes>;

  /// Stands for a lane that needs no window, or no further one.
  static constexpr std::int32_t kDone = INT32_MAX;

  /// The source's lane for each lane of the result, where a cell has `parts` lanes.
  template <class Lane>
  static void find_lanes(std::span<const std::int64_t> sources, std::int64_t parts, std::int32_t* wanted) {
    for (std::int64_t part = 0; part < parts; ++part) {
      std::int32_t* next = wanted + part;
      for (const std::int64_t source : sources) {
        *next = source < 0 ? kDone : static_cast<std::int32_t>((source / sizeof(Lane)) + part);
        next += parts;
      }
    }
  }

  template <class Lane>
  bool plan_in(std::span<const std::int64_t> sources, std::int64_t cell_bytes, std::int64_t source_bytes) {
    constexpr std::int32_t kSize = sizeof(Lane);
    constexpr std::int32_t kLanes = kVectorBytes / kSize;
    const std::int64_t count = bytes_ / kSize;
    const Buffer<std::int32_t> wanted(count);
    find_lanes<Lane>(sources, cell_bytes / kSize, wanted.data());

    // A window costs about as much as moving two cells singly.
    const std::int64_t most = std::max(std::ssize(sources) / 2, divide_up(count, kLanes) + 1);
    const auto last_window = static_cast<std::int32_t>((source_bytes / kSize) - kLanes);
    window_counts_.grow(divide_up(count, kLanes), 0);
    std::int64_t windows = 0;
    for (std::int64_t vector = 0; vector * kLanes < count; ++vector) {
      std::array<std::int32_t, kLanes> left;
      std::copy_n(&wanted[std::min(vector * kLanes, count - kLanes)], kLanes, left.begin());
      for (window_counts_[vector] = 0;; ++window_counts_[vector], ++windows) {
        std::int32_t start = kDone;
        for (const std::int32_t source : left) start = std::min(start, source);
        if (start == kDone) break;
        if (windows == most) return false;
        start = std::min(start, last_window);
        std::array<Lane, kLanes> lanes;
        for (int lane = 0; lane < kLanes; ++lane) {
          const bool is_inside = left[lane] - start < kLanes;
          lanes[lane] = static_cast<Lane>(is_inside ? left[lane] - start : -1);
          left[lane] = is_inside ? kDone : left[lane];
        }
        starts_.grow(windows + 1, windows);
        lanes_.grow(windows + 1, windows);
        starts_[windows] = start * kSize;
        std::memcpy(&lanes_[windows], lanes.data(), kVectorBytes);
      }
    }
    write_ = &Picker::write<Lane>;
    return true;
  }

  template <class Lane>
  void write(const Rows& given) const {
    const TagOf<Lane> tag;
    const auto read = [&](const std::byte* from) OPDOCK_INLINED {
      return hn::BitCast(tag, hn::LoadU(TagOf<std::uint8_t>(), reinterpret_cast<const std::uint8_t*>(from)));
    };
    const Rows rows = given;
    const std::int64_t bytes = bytes_;
    const auto fill = read(fill_.data());
    const std::int32_t* window_count = window_counts_.data();
    const std::int32_t* start = starts_.data();
    const Bytes* lanes = lanes_.data();
    for (std::int64_t next = 0; next < bytes; next += kVectorBytes) {
      std::array<hn::Vec<TagOf<Lane>>, kRowsAtOnce> picked{fill, fill, fill, fill};
      for (const std::int32_t* const end = start + *window_count++; start != end; ++start, ++lanes) {
        const auto own = read(lanes->data());
        const auto order = hn::IndicesFromVec(tag, hn::And(own, hn::Set(tag, Vec<Lane>::kLanes - 1)));
        const auto is_taken = hn::Ge(own, hn::Zero(tag));
#pragma GCC unroll 4
        for (std::int64_t row = 0; row < kRowsAtOnce; ++row) {
          const auto moved = hn::TableLookupLanes(read(rows[row].from + *start), order);
          picked[row] = hn::IfThenElse(is_taken, moved, picked[row]);
        }
      }
      const std::int64_t at = std::min(next, bytes - kVectorBytes);
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < kRowsAtOnce; ++row)
        hn::StoreU(picked[row], tag, lanes_at(tag, rows[row].to + at));
    }
  }

  std::int64_t bytes_;  ///< of a row of the result
  Bytes fill_;
  void (Picker::*write_)(const Rows&) const;
  Buffer<std::int32_t> window_counts_;  ///< for each vector of the result; the last one overlaps the one before
  Buffer<std::int32_t> starts_;         ///< for each window, in bytes
  Buffer<Bytes> lanes_;                 ///< for each window, the lane that each of the result's takes, or -1
};

/// Makes `rows` adjacent rows from as many that are `from_step` bytes apart, where `sources(table)` writes the table
/// of `cells` for one. Short rows are taken several at a time. False, with nothing written, if a Picker does not suit.
template <class Sources>
bool pick_rows(RowEnds first, std::int64_t from_step, std::int64_t rows, std::int64_t cells, std::int64_t cell_bytes,
               Sources sources) {
  if (!Picker::suits(rows, cells, cell_bytes) || from_step <= 0) return false;
  const std::int64_t to_step = cells * cell_bytes;
  const std::int64_t group = divide_up(2 * kVectorBytes, std::min(to_step, from_step));
  if (!Picker::suits(rows / group, group * cells, cell_bytes)) return false;
  const Buffer<std::int64_t> table(group * cells);
  sources(table.data());
  for (std::int64_t cell = cells; cell < group * cells; ++cell) table[cell] = table[cell - cells] + from_step;
  const std::span<const std::int64_t> all(table.data(), group * cells);
  Picker picker;
  if (!picker.plan(all, cell_bytes, std::ranges::max(all) + cell_bytes)) return false;
  picker.pick(divide_up(rows, group), [&](std::int64_t number) {
    const std::int64_t row = std::min(number * group, rows - group);
    return RowEnds{first.to + (row * to_step), first.from + (row * from_step)};
  });
  return true;
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
