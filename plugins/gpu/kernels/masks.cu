// `masked_select_static` and `nonzero_static`: a bitmap of the mask and a scan of its counts give each marked element
// its place.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opdock/args/indexing.hpp>
#include <opdock/gpu/kernel.hpp>

#include "library/scan.hpp"

namespace opdock::gpu::indexing {
namespace {

constexpr int kWordBits = 64;

/// The parts of an element, which for a complex one are two.
int parts_of(DType dtype) { return category(dtype) == Category::complex ? 2 : 1; }

/// A warp makes one word of the bitmap after another.
template <class Part>
struct Mark {
  static constexpr int kWordsPerWarp = 2;

  Offsets<1> offsets;
  const Part* mask;
  int parts;
  Part significant;  ///< all bits but a float's sign
  std::int64_t count;
  std::uint64_t* words;
  std::uint64_t* counts;

  OPDOCK_GPU bool is_set(std::int64_t position) const {
    if (position >= count) return false;
    const Part* const element = mask + (offsets.at(position)[0] * parts);
    return ((element[0] | element[parts - 1]) & significant) != 0;
  }

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t first = thread.global / warp_size() * kWordsPerWarp;
    OPDOCK_UNROLL
    for (std::int64_t word = first; word < first + kWordsPerWarp; ++word) {
      std::uint64_t bits = 0;
      for (int bit = 0; bit < kWordBits; bit += warp_size()) {
        bits |= ballot(is_set((word * kWordBits) + bit + thread.lane())) << bit;
      }
      if (thread.lane() == 0 && word * kWordBits < count) {
        words[word] = bits;
        counts[word] = count_ones(bits);
      }
    }
  }
};

/// Where the marked ones of `count` elements go, in a result of `size`.
struct Places {
  /// -1 for an element that is not wanted.
  OPDOCK_GPU std::int64_t of(std::int64_t position) const {
    if (position >= count) return -1;
    const std::uint64_t from_here = words[position / kWordBits] >> position % kWordBits;
    if ((from_here & 1) == 0) return -1;
    const std::int64_t place = sums[position / kWordBits] - count_ones(from_here);
    return place < size ? place : -1;
  }
  OPDOCK_GPU bool is_padding(std::int64_t place) const {
    return place < size && (count == 0 || place >= sums[(count - 1) / kWordBits]);
  }

  const std::uint64_t* words;
  const std::int64_t* sums;
  std::int64_t count;
  std::int64_t size;
};

/// Calls `write(places, threads)` while the bitmap of `mask`, broadcast to `shape`, lives.
template <class Write>
void with_places(Queue& queue, const Tensor& mask, IntSpan shape, std::int64_t size, Write write) {
  const std::int64_t count = count_elements(shape);
  const std::int64_t word_count = divide_up(count, kWordBits);
  const Tensor scratch = queue.scratch({2, word_count}, DType::uint64);
  auto* const words = data<std::uint64_t>(scratch);
  if (count > 0) {
    const Offsets<1> offsets(Layout<1>(shape, {broadcast_strides(mask, shape)}));
    visit_size(size_of(real_part(mask.dtype())), [&]<class Part>() {
      if constexpr (std::is_integral_v<Part>) {
        const auto significant =
            static_cast<Part>(static_cast<Part>(-1) >> (category(mask.dtype()) >= Category::floating));
        queue.launch_threads(divide_up(word_count, Mark<Part>::kWordsPerWarp) * queue.warp_size(),
                             Mark<Part>{offsets, data<Part>(mask), parts_of(mask.dtype()), significant, count, words,
                                        words + word_count});
      }
    });
    scan(queue, words + word_count, words + word_count, word_count);
  }
  write(Places{words, data<std::int64_t>(scratch) + word_count, count, size}, std::max(count, size));
}

template <class Part>
struct Select {
  Places places;
  Offsets<1> offsets;
  const Part* input;
  Part* result;
  int parts;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (places.is_padding(thread.global)) result[thread.global * parts] = result[((thread.global + 1) * parts) - 1] = 0;
    const std::int64_t place = places.of(thread.global);
    if (place < 0) return;
    const Part* const element = input + (offsets.at(thread.global)[0] * parts);
    result[place * parts] = element[0];
    if (parts == 2) result[(place * parts) + 1] = element[1];
  }
};

void select_masked(Queue& queue, const args::masked_select_static& args, const Tensor& result) {
  Dims shape(args.input.shape());
  broadcast_into(shape, args.mask.shape());
  const Offsets<1> offsets(Layout<1>(shape, {broadcast_strides(args.input, shape)}));
  with_places(queue, args.mask, shape, args.size, [&](const Places& places, std::int64_t threads) {
    visit_size(size_of(real_part(result.dtype())), [&]<class Part>() {
      if constexpr (std::is_integral_v<Part>) {
        queue.launch_threads(threads, Select<Part>{places, offsets, data<Part>(args.input), data<Part>(result),
                                                   parts_of(result.dtype())});
      }
    });
  });
}

struct Locate {
  Places places;
  Divider sizes[OPDOCK_MAX_RANK];
  int rank;
  std::int64_t fill_value;
  std::int64_t* rows;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (places.is_padding(thread.global)) {
      for (int dim = 0; dim < rank; ++dim) rows[(thread.global * rank) + dim] = fill_value;
    }
    const std::int64_t place = places.of(thread.global);
    if (place < 0) return;
    std::int64_t rest = thread.global;
    OPDOCK_NO_UNROLL
    for (int dim = rank - 1; dim > 0; --dim) {
      const Divider::Result split = sizes[dim].divide(rest);
      rows[(place * rank) + dim] = split.remainder;
      rest = split.quotient;
    }
    rows[place * rank] = rest;
  }
};

void find_nonzero(Queue& queue, const args::nonzero_static& args, const Tensor& result) {
  with_places(queue, args.input, args.input.shape(), args.size, [&](const Places& places, std::int64_t threads) {
    Locate kernel{places, {}, args.input.ndim(), args.fill_value, data<std::int64_t>(result)};
    for (int dim = 1; dim < kernel.rank; ++dim) kernel.sizes[dim] = Divider(args.input.shape()[dim]);
    queue.launch_threads(threads, kernel);
  });
}

}  // namespace
}  // namespace opdock::gpu::indexing

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::indexing::select_masked>(registrar, dtypes::all, kAnyInputStrides);
  gpu::add_kernel<gpu::indexing::find_nonzero>(registrar, args::nonzero_static::kDTypes, kAnyInputStrides);
}
