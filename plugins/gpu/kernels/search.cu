// `searchsorted` and `histc`.
#include <algorithm>
#include <cstdint>
#include <opdock/args/order.hpp>
#include <opdock/families/histogram.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/copies.hpp>

#include "order/keys.hpp"

namespace opdock::gpu {
namespace {

struct CheckSorter {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const std::int64_t position = sorter[thread.global];
    if (position < 0 || position >= length) fault.raise(length - 1, position);
  }

  const std::int64_t* sorter;
  std::int64_t count;
  std::int64_t length;
  Fault fault;
};

template <class Key>
struct Bisect {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const Key sought = input[thread.global];
    const std::int64_t first = per_row.divide(thread.global).quotient * length;
    std::int64_t place = 0;
    // The place lies between the one found so far and `open` more.
    for (std::int64_t open = length; open > 0; open /= 2) {
      const std::int64_t rank = place + (open - 1) / 2;
      const std::int64_t position = sorter != nullptr ? sorter[first + rank] : rank;
      if (position < 0 || position >= length) return;
      const Key probed = sequence[first + position];
      if (probed < sought || (right && probed == sought)) place = rank + 1;
    }
    if (narrow) {
      static_cast<std::int32_t*>(places)[thread.global] = static_cast<std::int32_t>(place);
    } else {
      static_cast<std::int64_t*>(places)[thread.global] = place;
    }
  }

  SortKeys<Key> sequence;
  SortKeys<Key> input;
  const std::int64_t* sorter;
  void* places;
  std::int64_t count;
  std::int64_t length;
  Divider per_row;
  bool right;
  bool narrow;
};

void searchsorted(Queue& queue, const args::searchsorted& args, const Tensor& result) {
  const Tensor& sequence = args.sorted_sequence;
  const std::int64_t length = sequence.size(-1);
  const std::int64_t* const sorter = args.sorter ? data<std::int64_t>(*args.sorter) : nullptr;
  if (args.sorter) {
    const Fault fault = queue.fault(OPDOCK_INDEX_ERROR, "'sorter' must be in [0, {}], got {}");
    queue.launch_threads(sequence.numel(), CheckSorter{sorter, sequence.numel(), length, fault});
  }
  const Divider per_row(sequence.ndim() == 1 ? result.numel() : result.size(-1));
  visit_key(sequence.dtype(), [&]<class Key>() {
    queue.launch_threads(result.numel(),
                         Bisect<Key>{SortKeys<Key>(sequence), SortKeys<Key>(args.input), sorter, result.raw_data(),
                                     result.numel(), length, per_row, searches_right(args), args.out_int32});
  });
}

/// Each block counts a piece of the input: in shared memory first, if the bins fit.
template <class T>
struct CountInBins {
  static constexpr int kThreads = 256;
  static constexpr int kPiece = 32 * kThreads;
  static constexpr int kSharedBins = 4096;
  struct Shared {
    std::uint32_t counts[kSharedBins];
  };

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const int shared_bins = bin_count <= kSharedBins ? bin_count : 0;
    for (int bin = thread.index; bin < shared_bins; bin += kThreads) shared.counts[bin] = 0;
    sync_block();
    const std::int64_t end = std::min(count, (thread.block + 1) * kPiece);
    for (std::int64_t index = thread.block * kPiece + thread.index; index < end; index += kThreads) {
      const Wide<T> element = widen(input[index]);
      if (!(element >= bins.low && element <= bins.high)) continue;
      const Wide<T> position = bins.position(element);
      const int bin = position < bins.count ? std::min(static_cast<int>(position), bin_count - 1) : bin_count - 1;
      if (shared_bins > 0) {
        atomic_add(&shared.counts[bin], 1);
      } else {
        atomic_add(&totals[bin], 1);
      }
    }
    sync_block();
    for (int bin = thread.index; bin < shared_bins; bin += kThreads) {
      if (shared.counts[bin] != 0) atomic_add(&totals[bin], shared.counts[bin]);
    }
  }

  const T* input;
  std::int64_t count;
  Bins<Wide<T>> bins;
  int bin_count;
  std::int64_t* totals;
};

void histc(Queue& queue, const args::histc& args, const Tensor& result) {
  const std::int64_t count = args.input.numel();
  const Tensor totals = copy_(queue.scratch({args.bins}, DType::int64), 0);
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    queue.launch(divide_up(count, CountInBins<T>::kPiece),
                 CountInBins<T>{data<T>(args.input), count, Bins<Wide<T>>(args), static_cast<int>(args.bins),
                                data<std::int64_t>(totals)});
  });
  copy_(result, totals);
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::searchsorted>(registrar, dtypes::integer | dtypes::floating);
  gpu::add_kernel<gpu::histc>(registrar, dtypes::floating);
}
