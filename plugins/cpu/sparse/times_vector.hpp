// The sums of a few rows of a CSR matrix times a vector, with no branch that depends on the length of a short row.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {

/// A CSR matrix but for its row pointers, and a contiguous matrix of `depth` by `width`.
template <class I, class T>
struct Factors {
  const I* columns;
  const T* values;
  std::int64_t nnz;
  const T* other;
  std::int64_t depth;
  std::int64_t width;
};

/// Finds all products first, in a loop that nothing holds up, and then sums each row's under a mask. Rows with no gaps,
/// as those of a band are, read the vector where it lies instead, which gives the same bits.
template <class I, class T>
class TimesVector : public Factors<I, T> {
 public:
  static constexpr std::int64_t kSegment = 2048;

  void operator()(const I* starts, std::int64_t rows, T* sums) const {
    const bool looks_ahead = this->nnz > kMostInCache && starts[rows] + kSegment <= this->nnz;
    looks_ahead ? multiply<true>(starts, rows, sums) : multiply<false>(starts, rows, sums);
  }

 private:
  /// Of the entries of a matrix that the last-level cache may hold.
  static constexpr std::int64_t kMostInCache = 1 << 21;
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;
  /// A row is read this many entries at a time.
  static constexpr std::int64_t kSpan = 2 * kLanes;
  /// As many rows are summed together as 16 bytes hold sums.
  static constexpr std::int64_t kGroup = 16 / sizeof(T);

  alignas(kCacheLineBytes) static constexpr auto kOnesThenZeros = [] {
    std::array<std::uint8_t, 4 * kVectorBytes> bytes{};
    std::fill_n(bytes.begin(), 2 * kVectorBytes, 0xFF);
    return bytes;
  }();

  template <bool LooksAhead>
  [[gnu::noinline]] void multiply(const I* starts, std::int64_t rows, T* sums) const {
    const I* const columns = this->columns;
    const T* const values = this->values;
    const T* const other = this->other;
    if (have_no_gaps(starts, rows)) {
      return sum_rows<LooksAhead>(starts, rows, sums, [=](std::int64_t first, std::int64_t at) OPDOCK_INLINED {
        return load(values + first + at) * load(other + columns[first] + at);
      });
    }
    const std::int64_t origin = starts[0];
    const std::int64_t end = starts[rows];
    alignas(kCacheLineBytes) std::array<T, kSegment + kSpan + kLanes> terms;
    std::int64_t entry = origin;
    for (const std::int64_t last = std::min(end - 1, this->nnz - kLanes); entry <= last; entry += kLanes) {
      store(terms.data() + (entry - origin),
            load(values + entry) * pick(other, columns + entry, std::make_index_sequence<kLanes>()));
    }
    for (; entry < end; ++entry) terms[entry - origin] = values[entry] * other[columns[entry]];
    store(terms.data() + (entry - origin), Vec<T>(0));
    store(terms.data() + (entry - origin) + kLanes, Vec<T>(0));
    sum_rows<LooksAhead>(starts, rows, sums, [&](std::int64_t first, std::int64_t at) OPDOCK_INLINED {
      return load(terms.data() + (first - origin) + at);
    });
  }

  /// Single loads take less time than the gather instructions of most processors.
  template <std::size_t... Lane>
  OPDOCK_LANEWISE static Vec<T> pick(const T* elements, const I* indices, std::index_sequence<Lane...>) {
    using Lanes [[gnu::vector_size(kVectorBytes)]] = T;
    return std::bit_cast<typename Vec<T>::Raw>(Lanes{elements[indices[Lane]]...});
  }

  /// False also where a whole span would reach past an operand.
  bool have_no_gaps(const I* starts, std::int64_t rows) const {
    if (starts[rows] + kSpan > this->nnz) return false;
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t length = starts[row + 1] - starts[row];
      if (length == 0) return false;
      const std::int64_t last = this->columns[starts[row + 1] - 1];
      if (last - this->columns[starts[row]] != length - 1 || last + kSpan > this->depth) return false;
    }
    return true;
  }

  /// Halves the lanes that each operand's sum is spread over, within each 16 bytes.
  OPDOCK_LANEWISE static Vec<T> weave(Vec<T> a, Vec<T> b) {
    return hn::Add(hn::InterleaveLower(TagOf<T>(), a.raw, b.raw), hn::InterleaveUpper(TagOf<T>(), a.raw, b.raw));
  }

  template <class Raw>
  OPDOCK_LANEWISE static auto add_blocks(Raw lanes) {
    if constexpr (sizeof(Raw) <= 16) {
      return lanes;
    } else {
      const hn::Half<hn::DFromV<Raw>> half;
      return add_blocks(hn::Add(hn::LowerHalf(half, lanes), hn::UpperHalf(half, lanes)));
    }
  }

  /// `terms_at(first, at)` gives the terms from number `at` on of the row whose entries start at `first`.
  template <bool LooksAhead, class Terms>
  OPDOCK_LANEWISE void sum_rows(const I* starts, std::int64_t rows, T* sums, Terms terms_at) const {
    // Memory would be idle meanwhile, so the next call's entries are fetched.
    const auto look_ahead = [columns = this->columns, values = this->values](std::int64_t entry) OPDOCK_INLINED {
      if (!LooksAhead) return;
      __builtin_prefetch(columns + entry + kSegment);
      __builtin_prefetch(values + entry + kSegment);
    };
    const auto spread_sum = [=](std::int64_t row) OPDOCK_INLINED {
      const std::int64_t first = starts[row];
      const std::int64_t length = starts[row + 1] - first;
      Vec<T> total = 0;
      std::int64_t at = 0;
      for (; HWY_UNLIKELY(length - at > kSpan); at += kSpan) {
        look_ahead(first + at);
        total += terms_at(first, at) + terms_at(first, at + kLanes);
      }
      look_ahead(first + at);
      const T* const mask = reinterpret_cast<const T*>(kOnesThenZeros.data()) + (kSpan - (length - at));
      return total + ((terms_at(first, at) & load(mask)) + (terms_at(first, at + kLanes) & load(mask + kLanes)));
    };
    const auto sum_group = [](auto sum_of) OPDOCK_INLINED {
      if constexpr (kGroup == 2) {
        return add_blocks(weave(sum_of(0), sum_of(1)).raw);
      } else {
        return add_blocks(weave(weave(sum_of(0), sum_of(2)), weave(sum_of(1), sum_of(3))).raw);
      }
    };
    std::int64_t row = 0;
    for (; row + kGroup <= rows; row += kGroup) {
      packing::write_whole(sums + row, sum_group([&](int at) OPDOCK_INLINED { return spread_sum(row + at); }), false);
    }
    for (; row < rows; ++row) {
      const Vec<T> spread = spread_sum(row);
      sums[row] = hn::GetLane(sum_group([=](int) OPDOCK_INLINED { return spread; }));
    }
  }
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse
