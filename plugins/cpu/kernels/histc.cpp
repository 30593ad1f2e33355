// `histc`.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <opdock/args/order.hpp>
#include <opdock/families/histogram.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "order/keys.hpp"
#include "precisions.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kChunkLength = 512;
/// Neighbours count in different tallies, so that a run of elements in one bin does not wait for one counter.
constexpr std::int64_t kTallies = 4;
constexpr std::int64_t kMostTalliedBins = 1024;

/// The bin of each element, which is `outside`, the one after the last, if it is in none. `found` has slack.
template <class T>
void find_bins(const Bins<T> bins, std::int32_t outside, const T* elements, std::int64_t count, std::int32_t* found) {
  const hn::Rebind<std::int32_t, TagOf<T>> tag;
  const auto last = hn::Set(tag, outside - 1);
  for_each_vector<T>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
    const Vec<T> some = load(elements + index, left...);
    const Vec<T> position = bins.position(some);
    // The test also catches the NaN of a range that has no width.
    const Vec<T> limited = where(position < bins.count, position, Vec<T>(kMostBins));
    const Vec<T> marked = where((some >= bins.low) & (some <= bins.high), limited, Vec<T>(-1));
    hn::Vec<decltype(tag)> bin;
    if constexpr (sizeof(T) == 8) {
      bin = hn::DemoteInRangeTo(tag, marked.raw);
    } else {
      bin = hn::ConvertInRangeTo(tag, marked.raw);
    }
    hn::StoreU(hn::IfNegativeThenElse(bin, hn::Set(tag, outside), hn::Min(bin, last)), tag, found + index);
  });
}

template <class T, class Count>
void count_in_bins(const args::histc& args, const Tensor& result) {
  const Tensor& input = args.input;
  const Bins<T> bins(args);
  const std::int64_t stride = args.bins + kCacheLineBytes / std::int64_t{sizeof(Count)};
  const Parts parts(input.numel(), std::max<std::int64_t>(grain_for(32), 4 * args.bins));
  const std::int64_t tallies = args.bins <= std::min(kMostTalliedBins, input.numel() / 16) ? kTallies : 1;
  const Buffer<Count> counts(parts.count * tallies * stride);

  parts.for_each([&](std::int64_t part, std::int64_t begin, std::int64_t end) {
    const Buffer<T> room(kChunkLength);
    const Buffer<std::int32_t> found(kChunkLength);
    Count* const own = &counts[part * tallies * stride];
    const std::int64_t spacing = tallies > 1 ? stride : 0;
    std::fill_n(own, tallies * stride, 0);
    for (std::int64_t first = begin; first < end; first += kChunkLength) {
      const std::int64_t count = std::min(kChunkLength, end - first);
      const bool converts = input.dtype() != dtype_of<T>;
      if (converts) copy_run(run_at(input, first), run_at(room.data()), count);
      const auto outside = static_cast<std::int32_t>(args.bins);
      find_bins(bins, outside, converts ? room.data() : input.data<T>() + first, count, found.data());
      std::fill_n(&found[count], kTallies, outside);
      for (const std::int32_t* bin = found.data(); bin < &found[count]; bin += kTallies) {
#pragma GCC unroll 4
        for (std::int64_t tally = 0; tally < kTallies; ++tally) ++own[tally * spacing + bin[tally]];
      }
    }
  });

  for (std::int64_t other = 1; other < parts.count * tallies; ++other) {
    for (std::int64_t bin = 0; bin < args.bins; ++bin) counts[bin] += counts[other * stride + bin];
  }
  copy_run(run_at(counts.data()), run_at(result, 0), args.bins);
}

/// Narrow counts halve the scratch. A part also counts the padding of its last chunk.
template <class T>
void histc(const args::histc& args, const Tensor& result) {
  const bool fits = args.input.numel() <= std::numeric_limits<std::int32_t>::max() - kTallies;
  (fits ? count_in_bins<T, std::int32_t> : count_in_bins<T, std::int64_t>)(args, result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  cpu::for_each_precision([&]<class T>(DTypeSet dtypes) { registrar.add_kernel<cpu::histc<T>>(dtypes); });
}
