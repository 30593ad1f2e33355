// `topk` and `median`.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <opdock/args/order.hpp>
#include <opdock/plugin.hpp>

#include "order/panels.hpp"
#include "order/select.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// A row of under twice this length is encoded once, and then read from the cache.
constexpr std::int64_t kSegment = 8 << 10;

/// A key that at least `k` of the keys do not exceed, and few more: the k-th least of the least keys of many groups.
template <class Key>
Key bound_of_least(const Key* keys, std::int64_t length, std::int64_t k) {
  constexpr std::int64_t kLanes = Vec<Key>::kLanes;
  const std::int64_t groups = divide_up(2 * k, kLanes) * kLanes;
  if (length < 2 * groups) return select_key(Row<Key>::of_keys(keys), length, k - 1).key;
  const Buffer<Key> least(groups);
  for (std::int64_t group = 0; group < groups; group += kLanes) {
    // Two at a time hide the latency of the comparisons of 64 bits.
    Vec<Key> low = load(keys + group);
    Vec<Key> other_low = load(keys + group + groups);
    for (std::int64_t first = group + 2 * groups; first + groups + kLanes <= length; first += 2 * groups) {
      low = at_most(low, load(keys + first));
      other_low = at_most(other_low, load(keys + first + groups));
    }
    store(&least[group], at_most(low, other_low));
  }
  const Buffer<Key> sorted(groups);
  sort_keys(least.data(), groups, sorted.data());
  return sorted[k - 1];
}

/// The positions of the `k` least keys, given that as many do not exceed `bound`, and at most `ties` of them equal it.
template <class Key>
void least_within(Row<Key> row, std::int64_t length, std::int64_t k, Key bound, std::int64_t ties,
                  std::int64_t* positions) {
  Buffer<Key> candidates(k + std::min(k, kSegment));
  Buffer<std::int64_t> places(k + std::min(k, kSegment));
  std::int64_t found = 0;
  row.for_each_chunk(0, length, [&](const Key* keys, std::int64_t first, std::int64_t count) {
    for (std::int64_t start = 0; start < count; start += 64) {
      // Once there are k, a key that only ties with the bound comes too late.
      std::uint64_t bits = found < k && ties > 0
                               ? bits_where(keys + start, count - start, [=](Vec<Key> some) { return some <= bound; })
                               : bits_where(keys + start, count - start, [=](Vec<Key> some) { return some < bound; });
      if (bits == 0) continue;
      candidates.grow(found + 64, found);
      places.grow(found + 64, found);
      for (; bits != 0; bits &= bits - 1) {
        const std::int64_t index = start + std::countr_zero(bits);
        candidates[found] = keys[index];
        places[found] = first + index;
        const bool is_tie = keys[index] == bound;
        ties -= static_cast<std::int64_t>(is_tie);
        found += static_cast<std::int64_t>(!is_tie || ties >= 0);
      }
    }
  });
  const auto take_first = [&](const auto& order) {
    for (std::int64_t index = 0; index < k; ++index) positions[index] = places[order[index]];
  };
  if (found <= kMostInCache) {
    const Buffer<std::int32_t> order(found);
    order_keys(candidates.data(), 1, found, false, Buffer<Key>(found).data(), order.data());
    return take_first(order);
  }
  const Buffer<std::int64_t> room(found > k ? found : 0);
  std::int64_t* const order = found > k ? room.data() : positions;
  sort_rows(Row<Key>::of_keys(candidates.data()), 1, found, nullptr, order);
  take_first(order);
}

/// The positions of the `k` least keys, in order.
template <class Key>
void find_least(Row<Key> row, std::int64_t length, std::int64_t k, std::int64_t* positions) {
  if (length < 2 * kSegment) {
    const Buffer<Key> room(length);
    const Key* const keys = row.read(length, room.data());
    return least_within(Row<Key>::of_keys(keys), length, k, bound_of_least(keys, length, k), k, positions);
  }
  if (k > kSegment / 64) {
    const Selected<Key> last = select_key(row, length, k - 1);
    return least_within(row, length, k, last.key, k - last.less, positions);
  }

  const std::int64_t segments = length / kSegment;
  const Buffer<std::int64_t> finalists(segments * k);
  parallel_for(segments, 2, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t segment = begin; segment < end; ++segment) {
      const std::int64_t first = segment * kSegment;
      std::int64_t* const own = &finalists[segment * k];
      find_least(row.from(first), segment + 1 < segments ? kSegment : length - first, k, own);
      for (std::int64_t index = 0; index < k; ++index) own[index] += first;
    }
  });
  const Buffer<Key> keys(segments * k);
  row.gather_keys(segments * k, [&](std::int64_t index) { return finalists[index]; }, keys.data());
  find_least(Row<Key>::of_keys(keys.data()), segments * k, k, positions);
  for (std::int64_t index = 0; index < k; ++index) positions[index] = finalists[positions[index]];
}

/// Fills a panel's values from its indices.
template <class Key>
void gather_values(Row<Key> input, const Panel& panel, std::int64_t length, std::int64_t kept) {
  for (std::int64_t row = 0; row < panel.rows; ++row) {
    const auto source = [indices = panel.indices + row * kept](std::int64_t index) { return indices[index]; };
    input.from(row * length).gather_elements(kept, source, panel.values + row * kept * input.codec->size);
  }
}

template <class Key>
void topk(const args::topk& args, const Tensor& values, const Tensor& indices) {
  const std::int64_t length = args.input.size(args.dim);
  const std::int64_t k = values.size(args.dim);
  const bool sorts = length <= kMostInCache && length <= 12 + 4 * k;
  Panels(args.input, args.dim, values, indices, k).for_each(length < 256 || sorts ? 96 : 16, [&](const Panel& panel) {
    const Row<Key> input{panel.input, &codec_of<Key>(values.dtype()), args.largest};
    if (sorts) {
      for_each_ordered(input, panel.rows, length, [&](const OrderedRows<Key>& some) {
        for (std::int64_t row = 0; row < some.count; ++row) {
          std::copy_n(some.order + row * length, k, panel.indices + (some.first + row) * k);
        }
      });
    } else {
      for (std::int64_t row = 0; row < panel.rows; ++row) {
        find_least(input.from(row * length), length, k, panel.indices + row * k);
      }
    }
    gather_values(input, panel, length, k);
  });
}

/// The position of the element with the key `sought` that has `earlier` such before it, or `length`.
template <class Key>
std::int64_t locate(Row<Key> row, std::int64_t length, Key sought, std::int64_t earlier) {
  const Buffer<Key> room;
  for (std::int64_t first = 0; first < length; first += kChunk<Key>) {
    const std::int64_t count = std::min(kChunk<Key>, length - first);
    const Key* const keys = row.from(first).read(count, room.data());
    for (std::int64_t start = 0; start < count; start += 64) {
      std::uint64_t bits = bits_where(keys + start, count - start, [=](Vec<Key> some) { return some == sought; });
      if (earlier >= std::popcount(bits)) {
        earlier -= std::popcount(bits);
        continue;
      }
      for (; earlier > 0; --earlier) bits &= bits - 1;
      return first + start + std::countr_zero(bits);
    }
  }
  return length;
}

/// The position of a row's median, given its key. `nan` is the key of NaN.
template <class Key>
std::int64_t locate_median(Row<Key> row, std::int64_t length, Selected<Key> middle, Key nan) {
  const std::int64_t first_nan = middle.lossy ? locate(row, length, nan, 0) : length;
  return first_nan < length ? first_nan : locate(row, length, middle.key, (length - 1) / 2 - middle.less);
}

template <class Key>
std::int64_t find_median(Row<Key> row, std::int64_t length) {
  const Buffer<Key> room(length < 2 * kSegment ? length : 0);
  bool lossy = false;
  const Row<Key> keys = length < 2 * kSegment ? Row<Key>::of_keys(row.read(length, room.data(), lossy)) : row;
  Selected<Key> middle = select_key(keys, length, (length - 1) / 2);
  middle.lossy |= lossy;
  return locate_median(keys, length, middle, row.nan_key());
}

template <class Key>
void median_of_slices(const args::median_dim& args, const Tensor& values, const Tensor& indices) {
  const std::int64_t length = args.input.size(args.dim);
  Panels(args.input, args.dim, values, indices, 1).for_each(length < 256 ? 96 : 32, [&](const Panel& panel) {
    const Row<Key> input{panel.input, &codec_of<Key>(values.dtype()), false};
    if (length <= (sizeof(Key) == 4 ? kMostRanked<Key> : 128)) {
      for_each_ordered(input, panel.rows, length, [&](const OrderedRows<Key>& some) {
        for (std::int64_t row = 0; row < some.count; ++row) {
          const Key* const sorted = some.sorted + row * length;
          const bool has_nan = some.lossy && sorted[length - 1] == input.nan_key();
          const std::int64_t rank =
              has_nan ? std::find(sorted, sorted + length, input.nan_key()) - sorted : (length - 1) / 2;
          panel.indices[some.first + row] = some.order[row * length + rank];
        }
      });
    } else {
      for (std::int64_t row = 0; row < panel.rows; ++row)
        panel.indices[row] = find_median(input.from(row * length), length);
    }
    gather_values(input, panel, length, 1);
  });
}

template <class Key>
void median(const args::median& args, const Tensor& result) {
  const Row<Key> row = Row<Key>::of(args.input);
  const std::int64_t length = args.input.numel();
  auto* const value = static_cast<std::byte*>(result.raw_data());
  if (length == 0) {
    const float nan = std::numeric_limits<float>::quiet_NaN();
    copy_run(run_at(&nan), run_at(result, 0), 1);
    return;
  }
  const Selected<Key> middle = select_key(row, length, (length - 1) / 2);
  if (middle.lossy)
    return copy_element(row.at(locate_median(row, length, middle, row.nan_key())), value, row.codec->size);
  const std::array<Key, Vec<Key>::kLanes> key{middle.key};
  row.codec->decode(key.data(), value, 1, false);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  constexpr DTypeSet kNumbers = dtypes::integer | dtypes::floating;
  cpu::add_keyed_kernel<cpu::topk<std::int32_t>, cpu::topk<std::int64_t>>(registrar, kNumbers, kAnyInputStrides);
  cpu::add_keyed_kernel<cpu::median<std::int32_t>, cpu::median<std::int64_t>>(registrar, kNumbers);
  cpu::add_keyed_kernel<cpu::median_of_slices<std::int32_t>, cpu::median_of_slices<std::int64_t>>(registrar, kNumbers,
                                                                                                  kAnyInputStrides);
}
