// `repeat_interleave_static`. A small slice is written a whole vector at a time, and the next one overwrites the
// excess.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/args/repeats.hpp>
#include <opdock/plugin.hpp>

#include "copy/move.hpp"
#include "copy/transfer.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// Some positions of one row, and where their repeats go.
struct Stretch {
  const std::byte* from;
  const std::int64_t* counts;
  std::int64_t positions;
  std::byte* to;
  std::int64_t room;       ///< the slices to write; the last position fills any that the counts leave
  const std::byte* limit;  ///< of the memory that this thread is yet to write
  std::int64_t slice_bytes;
  std::uint32_t hints;
};

template <std::int64_t Size>
void repeat_words(const Stretch& stretch) {
  constexpr std::int64_t kLanes = kVectorBytes / Size;
  const WordTag<Size> tag;
  const auto [from, counts, positions, first, slices, limit, slice_bytes, hints] = stretch;
  std::byte* to = first;
  std::int64_t room = slices;
  for (std::int64_t position = 0; position < positions; ++position) {
    const std::int64_t count =
        position + 1 == positions ? room : std::min(std::max<std::int64_t>(counts[position], 0), room);
    hwy::UnsignedFromSize<Size> word;
    std::memcpy(&word, from + position * Size, Size);
    if (limit - to >= count * Size + kVectorBytes) {
      const auto repeated = hn::Set(tag, word);
      hn::StoreU(repeated, tag, lanes_at(tag, to));
      for (std::int64_t done = kLanes; done < count; done += kLanes)
        hn::StoreU(repeated, tag, lanes_at(tag, to + done * Size));
    } else {
      for (std::int64_t done = 0; done < count; ++done) std::memcpy(to + done * Size, &word, Size);
    }
    to += count * Size;
    room -= count;
  }
}

[[gnu::flatten]] void repeat_slices(const Stretch& stretch) {
  const std::int64_t bytes = stretch.slice_bytes;
  Transfer slice{{const_cast<std::byte*>(stretch.from), 0, 1}, {stretch.to, bytes, 1}, 0, bytes, stretch.hints != 0};
  std::int64_t room = stretch.room;
  for (std::int64_t position = 0; position < stretch.positions; ++position) {
    slice.rows = position + 1 == stretch.positions ? room : std::clamp<std::int64_t>(stretch.counts[position], 0, room);
    copy_rows(slice, bytes);
    slice.from.data += bytes;
    slice.to.data += slice.rows * bytes;
    room -= slice.rows;
  }
}

auto repeater_for(std::int64_t slice_bytes) {
  switch (slice_bytes) {
    case 1: return repeat_words<1>;
    case 2: return repeat_words<2>;
    case 4: return repeat_words<4>;
    case 8: return repeat_words<8>;
    default: return repeat_slices;
  }
}

void repeat(const args::repeat_interleave_static& args, const Tensor& result) {
  constexpr std::int64_t kMostStretches = 64;
  const std::int64_t positions = args.repeats.numel();
  const std::int64_t* const counts = args.repeats.data<std::int64_t>();
  const std::int64_t slice_bytes = count_elements(result.shape().subspan(args.dim + 1)) * size_of(result.dtype());
  const std::int64_t rows = count_elements(result.shape().first(args.dim));
  const std::int64_t row_work = 2 * args.size * slice_bytes + 64 * positions;

  // A few long rows are cut into stretches for the threads.
  const std::int64_t wanted = std::clamp<std::int64_t>(row_work / kBytesPerThread, 1, divide_up(kMostStretches, rows));
  const std::int64_t length = divide_up(positions, wanted);
  const std::int64_t stretches = divide_up(positions, length);
  std::array<std::int64_t, kMostStretches + 1> starts;
  parallel_for(stretches - 1, grain_for(16 * length), [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t size = args.size;
    for (std::int64_t stretch = begin; stretch < end; ++stretch) {
      __int128_t total = 0;
      for (std::int64_t at = stretch * length; at < (stretch + 1) * length; ++at) {
        total += static_cast<std::uint64_t>(std::max<std::int64_t>(counts[at], 0));
      }
      starts[stretch + 1] = static_cast<std::int64_t>(std::min<__int128_t>(total, size));
    }
  });
  starts[0] = 0;
  for (std::int64_t each = 1; each < stretches; ++each)
    starts[each] = std::min(starts[each] + starts[each - 1], args.size);
  starts[stretches] = args.size;

  const auto start_of = [&](std::int64_t row, std::int64_t stretch) {
    return static_cast<std::byte*>(result.raw_data()) + (row * args.size + starts[stretch]) * slice_bytes;
  };
  const auto repeater = repeater_for(slice_bytes);
  const std::uint32_t hints = hints_for(2 * rows * args.size * slice_bytes);
  parallel_for(rows * stretches, grain_for(row_work / stretches), [&](std::int64_t begin, std::int64_t end) {
    const std::byte* const limit = start_of(end / stretches, end % stretches);
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t row = task / stretches;
      const std::int64_t stretch = task % stretches;
      const std::int64_t first = stretch * length;
      repeater({static_cast<const std::byte*>(args.input.raw_data()) + (row * positions + first) * slice_bytes,
                counts + first, std::min(length, positions - first), start_of(row, stretch),
                starts[stretch + 1] - starts[stretch], limit, slice_bytes, hints});
    }
    finish_writes(hints);
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) { registrar.add_kernel<opdock::cpu::repeat>(opdock::dtypes::all); }
