// `merge_entries`. An entry's indices become bit fields of one number, so that either layout is one sequence and rows
// of any lengths cost the same. Threads merge a round of pieces in their caches, learn where each goes, and write them.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/plugin.hpp>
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

template <class T>
void write_values(const args::merge_entries& args, const Merged& piece, T* sums) {
  const auto write = [&](int side, const Tensor& sparse, auto combine) OPDOCK_INLINED {
    const T* const terms = static_cast<const T*>(sparse.values().raw_data()) + piece.from.entries[side];
    const std::uint16_t* const places = piece.places[side];
    const std::int64_t count = piece.to.entries[side] - piece.from.entries[side];
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < count; ++at) combine(sums[places[at]], terms[at]);
  };
  std::fill_n(sums, piece.count, T{});
  write(0, args.input, [](T& sum, T term) { sum = term; });
  write(1, args.other, [](T& sum, T term) { sum += term; });
}

/// Writes the bit field of each position that starts at `shift` and has the bits of `mask`.
template <class I>
void write_field(const Merged& piece, int shift, std::int64_t mask, I* indices) {
  using Wide = Vec<std::uint64_t>;
  const auto* const positions = reinterpret_cast<const std::uint64_t*>(piece.positions);
  for_each_vector<std::uint64_t>(piece.count, [=](std::int64_t at, auto... left) OPDOCK_INLINED {
    const Wide fields = (load(positions + at) >> shift) & mask;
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
    count_reached(piece.positions, piece.count, shift, 1 - first_row, offset, starts.data<I>() + first_row,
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
    if (bits > 62) return Outcome::declined;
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
