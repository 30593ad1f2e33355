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
#include "copy/picker.hpp"
#include "copy/transfer.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// Some positions of one row, and where their repeats go.
struct Stretch {
  std::int64_t count_at(std::int64_t position, std::int64_t left) const {
    return position + 1 == positions ? left : std::min(std::max<std::int64_t>(counts[position], 0), left);
  }

  const std::byte* from;
  const std::int64_t* counts;
  std::int64_t positions;
  std::byte* to;
  std::int64_t room;       ///< the slices to write; the last position fills any that the counts leave
  const std::byte* limit;  ///< of the memory that this thread is yet to write
  std::int64_t slice_bytes;
  std::uint32_t hints;
};

/// If the counts are `Few`, a vector is only four elements, and so less often crosses a cache line.
template <std::int64_t Size, bool Few>
void repeat_words(const Stretch& stretch) {
  constexpr std::int64_t kBytes = std::min(kVectorBytes, Few ? 4 * Size : kVectorBytes);
  constexpr std::int64_t kLanes = kBytes / Size;
  const WordTag<Size, kBytes> tag;
  const Stretch own = stretch;  // a local copy stays in registers
  std::byte* to = own.to;
  std::int64_t room = own.room;
  for (std::int64_t position = 0; position < own.positions; ++position) {
    const std::int64_t count = own.count_at(position, room);
    const std::byte* const word = own.from + position * Size;
    if (own.limit - to >= count * Size + kBytes) {
      const auto repeated = repeat_element<Size>(tag, word);
      hn::StoreU(repeated, tag, lanes_at(tag, to));
      for (std::int64_t done = kLanes; done < count; done += kLanes)
        hn::StoreU(repeated, tag, lanes_at(tag, to + done * Size));
    } else {
      for (std::int64_t done = 0; done < count; ++done) std::memcpy(to + done * Size, word, Size);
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
    slice.rows = stretch.count_at(position, room);
    copy_rows(slice, bytes);
    slice.from.data += bytes;
    slice.to.data += slice.rows * bytes;
    room -= slice.rows;
  }
}

auto repeater_for(std::int64_t slice_bytes, bool are_few) {
  switch (slice_bytes) {
    case 1: return repeat_words<1, false>;
    case 2: return repeat_words<2, false>;
    case 4: return are_few ? repeat_words<4, true> : repeat_words<4, false>;
    case 8: return are_few ? repeat_words<8, true> : repeat_words<8, false>;
    case 16: return repeat_words<16, false>;
    default: return repeat_slices;
  }
}

/// Many rows of small slices go by one table. False, with nothing written, for any others.
bool repeat_by_table(const Stretch& row, std::int64_t rows) {
  const std::int64_t bytes = row.slice_bytes;
  return pick_rows({row.to, row.from}, row.positions * bytes, rows, row.room, bytes, [&](std::int64_t* sources) {
    std::int64_t room = row.room;
    for (std::int64_t position = 0; position < row.positions; ++position) {
      const std::int64_t count = row.count_at(position, room);
      sources = std::fill_n(sources, count, position * bytes);
      room -= count;
    }
  });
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
  const auto repeater = repeater_for(slice_bytes, args.size / 5 * 2 <= positions);
  const std::uint32_t hints = hints_for(2 * rows * args.size * slice_bytes);
  parallel_for(rows * stretches, grain_for(row_work / stretches), [&](std::int64_t begin, std::int64_t end) {
    const std::byte* const limit = start_of(end / stretches, end % stretches);
    const auto stretch_of = [&](std::int64_t task) -> Stretch {
      const std::int64_t row = task / stretches;
      const std::int64_t stretch = task % stretches;
      const std::int64_t first = stretch * length;
      const auto* const from = static_cast<const std::byte*>(args.input.raw_data());
      return {.from = from + (row * positions + first) * slice_bytes,
              .counts = counts + first,
              .positions = std::min(length, positions - first),
              .to = start_of(row, stretch),
              .room = starts[stretch + 1] - starts[stretch],
              .limit = limit,
              .slice_bytes = slice_bytes,
              .hints = hints};
    };
    if (stretches == 1 && repeat_by_table(stretch_of(begin), end - begin)) return;
    for (std::int64_t task = begin; task < end; ++task) repeater(stretch_of(task));
    finish_writes(hints);
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) { registrar.add_kernel<opdock::cpu::repeat>(opdock::dtypes::all); }
