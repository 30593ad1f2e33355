// `merge_entries`. An entry's indices become bit fields of one number, so that either layout is one sequence and rows
// of any lengths cost the same. Threads merge a round of pieces in their caches, learn where each goes, and write them.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/plugin.hpp>
#include <utility>
#include <vector>

#include "sparse/merger.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {
namespace {

constexpr DTypeSet kMerged = dtypes::integer | DType::float32 | DType::float64 | dtypes::complex;

/// Pieces with up to `step` entries of each tensor, which reach to the position `end`.
std::vector<Cut> cut_into_pieces(const Positions& first, const Positions& second, std::int64_t step, std::int64_t end) {
  std::vector<Cut> cuts;
  cuts.reserve(((first.count() + second.count()) / step) + 2);
  cuts.push_back({0, {0, 0}});
  do {
    const std::int64_t in_first = std::min(cuts.back().entries[0] + step, first.count());
    const std::int64_t in_second = std::min(cuts.back().entries[1] + step, second.count());
    const std::int64_t position = std::min(in_first < first.count() ? first[in_first] : end,
                                           in_second < second.count() ? second[in_second] : end);
    cuts.push_back({position,
                    {first.first_from(position, cuts.back().entries[0], in_first),
                     second.first_from(position, cuts.back().entries[1], in_second)}});
  } while (cuts.back().position < end);
  return cuts;
}

/// For each mask of 8 lanes, how many are set below each.
constexpr auto kRanks = [] {
  std::array<std::array<std::uint8_t, 8>, 256> ranks{};
  for (unsigned mask = 0; mask < ranks.size(); ++mask) {
    for (unsigned lane = 0; lane < 8; ++lane) ranks[mask][lane] = std::popcount(mask & ((1U << lane) - 1));
  }
  return ranks;
}();

/// Reads a vector of the terms from number `next` on, and spreads them over the lanes whose entries have `source`.
template <class T, class Bits>
OPDOCK_LANEWISE Vec<T> spread(const T* terms, std::int64_t& next, Vec<Bits> entries, std::int64_t source) {
  const TagOf<T> tag;
  const auto has = hn::RebindMask(tag, has_bit(entries, source).raw);
  const std::uint64_t mask = hn::BitsFromMask(tag, has);
  const T* const from = terms + std::exchange(next, next + std::popcount(mask));
  if constexpr (OPDOCK_HAS_AVX512) {
    return hn::LoadExpand(has, tag, from);
  } else {  // Highway's emulation copies its whole table at each call.
    const auto ranks =
        hn::PromoteTo(TagOf<Bits>(), hn::LoadU(hn::Rebind<std::uint8_t, TagOf<T>>(), kRanks[mask].data()));
    return hn::IfThenElseZero(has, hn::TableLookupLanes(load(from).raw, hn::IndicesFromVec(tag, ranks)));
  }
}

template <class T>
void write_values(const args::merge_entries& args, const Merged& piece, T* sums) {
  const T* const first = static_cast<const T*>(args.input.values().raw_data());
  const T* const second = static_cast<const T*>(args.other.values().raw_data());
  auto [in_first, in_second] = piece.from.entries;
  const std::int64_t count = piece.count;
  std::int64_t at = 0;
  if constexpr (sizeof(T) >= 4 && !ComplexNumber<T>) {
    using Bits = hwy::UnsignedFromSize<sizeof(T)>;
    constexpr std::int64_t kLanes = Vec<T>::kLanes;
    const auto* words = reinterpret_cast<const Bits*>(piece.entries);
    const std::int64_t first_end = args.input.nnz() - kLanes;
    const std::int64_t second_end = args.other.nnz() - kLanes;
    for (; at + kLanes <= count && in_first <= first_end && in_second <= second_end; at += kLanes) {
      const Vec<Bits> low =
          sizeof(T) == 8 ? load(words + at) : even_lanes(load(words + (2 * at)), load(words + (2 * at) + kLanes));
      store(sums + at, spread(first, in_first, low, kInFirst) + spread(second, in_second, low, kInSecond));
    }
  }
  for (; at < count; ++at) {
    sums[at] = (piece.entries[at] & kInFirst) != 0 ? first[in_first++] : T{};
    sums[at] += (piece.entries[at] & kInSecond) != 0 ? second[in_second++] : T{};
  }
}

/// Writes the bit field of each position that starts at `shift` and has the bits of `mask`.
template <class I>
void write_field(const Merged& piece, int shift, std::int64_t mask, I* indices) {
  using Wide = Vec<std::uint64_t>;
  const auto* const entries = reinterpret_cast<const std::uint64_t*>(piece.entries);
  for_each_vector<std::uint64_t>(piece.count, [=](std::int64_t at, auto... left) OPDOCK_INLINED {
    const Wide fields = (load(entries + at) >> (shift + kSourceBits)) & mask;
    const auto narrowed = [&] {
      if constexpr (sizeof(I) == 8) {
        return fields.raw;
      } else {
        return hn::TruncateTo(hn::Rebind<std::uint32_t, Wide::Tag>(), fields.raw);
      }
    }();
    if constexpr (sizeof...(left) == 0) {
      packing::write_whole(indices + at, narrowed, false);
    } else {
      packing::write(indices + at, narrowed, left...);
    }
  });
}

/// The results, and where each index lies in a position.
struct Writer {
  const args::merge_entries& args;
  const Tensor& starts;
  const Tensor& indices;
  const Tensor& values;
  IntSpan strides;

  template <class I>
  void write_indices(const Merged& piece, std::int64_t offset) const {
    const int shift = std::countr_zero(static_cast<std::uint64_t>(strides[0]));
    if (indices.ndim() == 2) {
      for (int dim = 0; dim < strides.rank(); ++dim) {
        write_field(piece, std::countr_zero(static_cast<std::uint64_t>(strides[dim])),
                    dim == 0 ? -1 : (strides[dim - 1] / strides[dim]) - 1,
                    indices.data<I>() + (dim * values.numel()) + offset);
      }
      return;
    }
    write_field(piece, 0, strides[0] - 1, indices.data<I>() + offset);
    // The piece owns the pointers of the rows whose first column is in it.
    const std::int64_t first_row = divide_up(piece.from.position, strides[0]);
    count_reached(piece.entries, piece.count, shift + kSourceBits, 1 - first_row, offset, starts.data<I>() + first_row,
                  divide_up(piece.to.position, strides[0]) - first_row);
  }

  void write(const Merger& merger, std::int64_t offset) const {
    for (const Merged& piece : merger.strands()) {
      visit_dtype<kIndexDTypes>(indices.dtype(), [&]<class I>() { write_indices<I>(piece, offset); });
      visit_dtype<kMerged>(values.dtype(), [&]<class T>() {
        write_values(args, piece, static_cast<Wrapping<T>*>(values.raw_data()) + offset);
      });
      offset += piece.count;
    }
  }

  void finish(std::int64_t count) const {
    const std::int64_t room = values.numel();
    parallel_for(room - count, grain_for(16), [&](std::int64_t begin, std::int64_t end) {
      for (const Tensor* part : {&indices, &values}) {
        const std::int64_t size = size_of(part->dtype());
        for (std::int64_t row = 0; row < part->numel(); row += room) {
          std::memset(static_cast<std::byte*>(part->raw_data()) + ((row + count + begin) * size), 0,
                      (end - begin) * size);
        }
      }
    });
    visit_dtype<kIndexDTypes>(starts.dtype(), [&]<class I>() {
      starts.data<I>()[0] = 0;
      starts.data<I>()[starts.numel() - 1] = static_cast<I>(count);
    });
  }
};

Outcome merge_entries(const args::merge_entries& args, const Tensor& starts, const Tensor& indices,
                      const Tensor& values) {
  const IntSpan shape = args.input.shape();
  Dims strides(shape.rank(), 1);
  int bits = 0;
  for (int dim = shape.rank() - 1; dim >= 0; --dim) {
    strides[dim] <<= bits;
    bits += std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(shape[dim] - 1, 0)));
    if (bits + kSourceBits > 62) return Outcome::declined;
  }
  const Positions first(args.input, strides);
  const Positions second(args.other, strides);
  const Writer writer{args, starts, indices, values, strides};

  const std::int64_t threads =
      std::clamp<std::int64_t>((values.numel() + starts.numel()) / grain_for(48), 1, num_threads());
  // A little over an even share, so that no round is left with a few entries.
  const std::int64_t share = std::max(first.count(), second.count()) / threads;
  const std::vector<Cut> cuts =
      cut_into_pieces(first, second, std::min(share + (share / 16) + 16, Merger::kMostEntries), shape[0] * strides[0]);
  std::vector<Merger> mergers(threads);
  std::vector<std::int64_t> offsets(cuts.size());
  const std::int64_t pieces = std::ssize(cuts) - 1;
  for (std::int64_t done = 0; done < pieces; done += threads) {
    const std::int64_t round = std::min(threads, pieces - done);
    parallel_for(round, 1, [&](std::int64_t at, std::int64_t end) {
      for (; at < end; ++at) mergers[at].run(first, second, cuts[done + at], cuts[done + at + 1]);
    });
    for (std::int64_t at = 0; at < round; ++at) offsets[done + at + 1] = offsets[done + at] + mergers[at].count();
    parallel_for(round, 1, [&](std::int64_t at, std::int64_t end) {
      for (; at < end; ++at) writer.write(mergers[at], offsets[done + at]);
    });
  }
  writer.finish(offsets.back());
  return Outcome::done;
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse

OPDOCK_REGISTER(registrar) { registrar.add_kernel<opdock::cpu::sparse::merge_entries>(opdock::cpu::sparse::kMerged); }
