// `searchsorted`.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <opdock/args/order.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "order/search_tree.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// A sequence up to this long is compared with whole vectors of the input, key by key.
constexpr std::int64_t kMostScanned = 32;
/// Building a tree over this many keys takes as long as one bisection.
constexpr std::int64_t kKeysPerBisection = 128;
constexpr std::int64_t kBatch = 128;

Tensor packed(const Tensor& tensor) { return tensor.is_contiguous() ? tensor : contiguous(tensor); }

void check_sorter(const Tensor& sorter) {
  const std::int64_t length = sorter.size(-1);
  const std::int64_t* const positions = sorter.data<std::int64_t>();
  parallel_for(sorter.numel(), grain_for(16), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      if (positions[index] >= 0 && positions[index] < length) continue;
      fail<IndexError>("'sorter' must be in [0, ", length - 1, "], got ", positions[index]);
    }
  });
}

template <class Key>
class Search {
 public:
  /// `input` and `sorter` are the arguments made contiguous.
  Search(const args::searchsorted& args, const Tensor& input, const Tensor& sorter, const Tensor& result)
      : result_(result),
        length_(args.sorted_sequence.size(-1)),
        per_row_(args.sorted_sequence.ndim() == 1 ? result.numel() : result.size(-1)),
        right_(searches_right(args)),
        bisects_(result.numel() == 1 || length_ > kKeysPerBisection * per_row_ || has_bulky_tree(input.dtype())),
        elements_(bisects_ && args.sorted_sequence.ndim() == 1 ? args.sorted_sequence : packed(args.sorted_sequence)),
        sequence_(Row<Key>::of(elements_)),
        input_(Row<Key>::of(input)),
        sorter_(sorter.defined() ? sorter.data<std::int64_t>() : nullptr) {}

  void run() const {
    const std::int64_t count = result_.numel();
    if (length_ <= kMostScanned && !bisects_) {
      return parallel_for(count, grain_for(32 + 2 * length_),
                          [&](std::int64_t begin, std::int64_t end) { scan(begin, end); });
    }
    parallel_for(count / per_row_, grain_for(per_row_ * 192), [&](std::int64_t begin, std::int64_t end) {
      const SearchTree<Key> tree(bisects_ ? 0 : length_);
      for (std::int64_t row = begin; row < end; ++row) bisects_ ? bisect(row) : search(tree, row);
    });
  }

 private:
  /// The tree of a narrow dtype must not outweigh the call's tensors.
  bool has_bulky_tree(DType dtype) const {
    return length_ * (std::int64_t{sizeof(Key)} - size_of(dtype)) > 8 * per_row_ + (64 << 10);
  }

  /// The keys of the sequences, counted through all rows. `to` has slack.
  void read_sequence(std::int64_t first, std::int64_t count, Key* to) const {
    if (sorter_ == nullptr) {
      sequence_.from(first).read(count, to);
      return;
    }
    const auto position = [&](std::int64_t index) {
      return (first + index) / length_ * length_ + sorter_[first + index];
    };
    sequence_.gather_keys(count, position, to);
  }

  void scan(std::int64_t begin, std::int64_t end) const {
    const Buffer<Key> places;
    Buffer<Key> sequences;
    input_.for_each_chunk(begin, end, [&](const Key* sought, std::int64_t first, std::int64_t count) {
      const std::int64_t first_row = first / per_row_;
      const std::int64_t rows = (first + count - 1) / per_row_ + 1 - first_row;
      sequences.grow(rows * length_, 0);
      read_sequence(first_row * length_, rows * length_, sequences.data());
      for (std::int64_t row = 0, start = 0; row < rows; ++row) {
        const std::int64_t stop = std::min(count, (first_row + row + 1) * per_row_ - first);
        scan_row(&sequences[row * length_], sought + start, stop - start, &places[start]);
        start = stop;
      }
      copy_run(run_at(places.data()), run_at(result_, first), count);
    });
  }

  OPDOCK_LANEWISE void scan_row(const Key* sequence, const Key* sought, std::int64_t count, Key* places) const {
    const std::int64_t length = length_;
    // Inverting both sides turns a count of the lesser keys into one of the greater.
    const Vec<Key> flip = right_ ? -1 : 0;
    for (std::int64_t index = 0; index < count; index += Vec<Key>::kLanes) {
      const Vec<Key> some = load(sought + index) ^ flip;
      Vec<Key> passed = 0;
#pragma GCC unroll 4
      for (std::int64_t other = 0; other < length; ++other) passed -= minus_ones((sequence[other] ^ flip) < some);
      store(places + index, right_ ? length - passed : passed);
    }
  }

  /// Calls `count_less(sought, count, places)` on batches of a row of the input, and writes the results.
  template <class CountLess>
  void for_each_batch(std::int64_t row, std::int64_t cost, CountLess count_less) const {
    constexpr Key kLargest = std::numeric_limits<Key>::max();
    parallel_for(per_row_, grain_for(cost), [&](std::int64_t begin, std::int64_t end) {
      const Buffer<Key> keys;
      const Buffer<Key> next_keys;
      const Buffer<std::int64_t> places;
      for (std::int64_t first = row * per_row_ + begin; first < row * per_row_ + end; first += kBatch) {
        const std::int64_t count = std::min(kBatch, row * per_row_ + end - first);
        input_.from(first).read(count, keys.data());
        for (std::int64_t index = 0; right_ && index < count; index += Vec<Key>::kLanes) {
          store(&next_keys[index], at_most(load(&keys[index]), kLargest - 1) + 1);
        }
        count_less(right_ ? next_keys.data() : keys.data(), count, places.data());
        const auto next_largest = [&](std::int64_t from) {
          return find_first<Key>(from, count, [&](std::int64_t at) { return load(&keys[at]) == kLargest; });
        };
        for (std::int64_t index = right_ ? next_largest(0) : count; index < count; index = next_largest(index + 1)) {
          places[index] = length_;
        }
        copy_run(run_at(places.data()), run_at(result_, first), count);
      }
    });
  }

  void search(const SearchTree<Key>& tree, std::int64_t row) const {
    // Whole chunks end on whole vectors, so no thread writes into the next one's keys.
    parallel_for(divide_up(length_, kChunk<Key>), grain_for(2 * kChunk<Key> * sizeof(Key)),
                 [&](std::int64_t begin, std::int64_t end) {
                   const std::int64_t first = begin * kChunk<Key>;
                   read_sequence(row * length_ + first, std::min(end * kChunk<Key>, length_) - first,
                                 tree.leaves() + first);
                 });
    tree.build();
    for_each_batch(row, 192, [&](const Key* sought, std::int64_t count, std::int64_t* places) {
      tree.count_less(sought, count, places);
    });
  }

  void bisect(std::int64_t row) const {
    const std::int64_t first = row * length_;
    const std::int64_t stride = elements_.stride(-1);
    for_each_batch(row, 2048, [&](const Key* sought, std::int64_t count, std::int64_t* places) {
      std::fill_n(places, count, 0);
      // Each place lies between the one found so far and `open` more. All go in step, so their waits for memory
      // overlap.
      for (std::int64_t open = length_; open > 0; open /= 2) {
        const std::int64_t step = open - open / 2;
        for (std::int64_t index = 0; index < count; ++index) {
          const std::int64_t rank = places[index] + step - 1;
          const Key probed = sequence_.key_at(first + (sorter_ != nullptr ? sorter_[first + rank] : rank) * stride);
          places[index] += step * static_cast<std::int64_t>(probed < sought[index]);
        }
      }
    });
  }

  const Tensor& result_;
  std::int64_t length_;
  std::int64_t per_row_;  ///< the elements of the input that each sequence serves
  bool right_;
  bool bisects_;
  Tensor elements_;  ///< of the sequences: contiguous, unless there is one and it is bisected
  Row<Key> sequence_;
  Row<Key> input_;
  const std::int64_t* sorter_;
};

template <class Key>
void searchsorted(const args::searchsorted& args, const Tensor& result) {
  const Tensor input = packed(args.input);
  const Tensor sorter = args.sorter ? packed(*args.sorter) : Tensor();
  if (sorter.defined()) check_sorter(sorter);
  Search<Key>(args, input, sorter, result).run();
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  cpu::add_keyed_kernel<cpu::searchsorted<std::int32_t>, cpu::searchsorted<std::int64_t>>(
      registrar, dtypes::integer | dtypes::floating, kAnyInputStrides);
}
