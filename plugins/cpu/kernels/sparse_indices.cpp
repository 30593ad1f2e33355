// `survey_indices`, `count_below` and `unravel_positions`.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <opdock/args/sparse_indices.hpp>
#include <opdock/families/index_survey.hpp>
#include <opdock/plugin.hpp>

#include "sparse/steps.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {
namespace {

/// Finds what is wrong with blocks of entries. A COO tensor has `rank` rows of indices, and a CSR one `starts`.
template <class I>
struct Surveyor {
  const I* indices;
  std::int64_t rank;
  std::int64_t nnz;
  const I* starts;

  /// Raises `greatest`, and tells whether no index is negative.
  bool measure(std::int64_t begin, std::int64_t end, std::int64_t* greatest) const {
    Vec<I> bits = 0;
    for (std::int64_t dim = 0; dim < rank; ++dim) {
      const I* const first = indices + (dim * nnz) + begin;
      Vec<I> most = 0;
      for_each_vector<I>(end - begin, [&](std::int64_t at, auto... left) OPDOCK_INLINED {
        const Vec<I> some = load(first + at, left...);
        bits = bits | some;
        most = at_least(most, some);
      });
      greatest[dim] = std::max<std::int64_t>(greatest[dim], hn::ReduceMax(TagOf<I>(), most.raw));
    }
    return !any_lane(bits < 0);
  }

  /// How many of the entries have greater indices than the one before.
  std::int64_t count_rises(std::int64_t begin, std::int64_t end) const {
    begin = std::max<std::int64_t>(begin, 1);
    Vec<I> count = 0;
    for_each_vector<I>(end - begin, [&](std::int64_t at, auto... left) OPDOCK_INLINED {
      const I* later = indices + ((rank - 1) * nnz) + begin + at;
      Mask<I> rises = load(later, left...) > load(later - 1, left...);
      for (std::int64_t dim = 1; dim < rank; ++dim) {
        later -= nnz;
        const Vec<I> now = load(later, left...);
        const Vec<I> before = load(later - 1, left...);
        rises = (now > before) | ((now == before) & rises);
      }
      count -= hn::VecFromMask(TagOf<I>(), rises.raw);
    });
    return hn::ReduceSum(TagOf<I>(), count.raw);
  }

  bool pointers_rise(std::int64_t begin, std::int64_t end) const {
    Mask<I> falls = first_lanes<I>(0);
    for_each_vector<I>(end - begin, [&](std::int64_t at, auto... left) OPDOCK_INLINED {
      falls = falls | (load(starts + begin + at + 1, left...) < load(starts + begin + at, left...));
    });
    return !any_lane(falls) && starts[begin] >= 0 && starts[end] <= nnz;
  }

  /// How many first entries of rows `count_rises` leaves out, which come later by their row alone.
  std::int64_t count_new_rows(std::int64_t begin, std::int64_t end) const {
    begin = first_where(begin, end, [&](std::int64_t row) { return starts[row] > 0; });
    end = first_where(begin, end, [&](std::int64_t row) { return starts[row] == nnz; });
    std::int64_t count = 0;
    for (std::int64_t row = begin; row < end; ++row) {
      const std::int64_t first = starts[row];
      count += static_cast<int>(first < starts[row + 1]) & static_cast<int>(indices[first] <= indices[first - 1]);
    }
    return count;
  }
};

template <class I>
void survey_typed(const args::survey_indices& args, std::int64_t* survey) {
  constexpr std::int64_t kBlock = 4096;
  const I* const starts = args.crow_indices ? args.crow_indices->data<I>() : nullptr;
  const std::int64_t rows = starts != nullptr ? args.crow_indices->numel() - 1 : 0;
  const std::int64_t rank = starts != nullptr ? 1 : args.indices.size(0);
  const std::int64_t nnz = args.indices.size(-1);
  const Surveyor<I> surveyor{args.indices.data<I>(), rank, nnz, starts};
  const std::int64_t blocks = divide_up(nnz + rows, kBlock);
  bool is_sound = starts == nullptr || (starts[0] == 0 && starts[rows] == nnz);
  std::int64_t rises = 0;
  std::fill_n(survey + 1, rank, 0);
  std::mutex mutex;
  parallel_for(blocks, grain_for(3 * kBlock * rank * sizeof(I)), [&](std::int64_t block, std::int64_t last) {
    // Each block has its share of the entries and of the rows, which mostly meet while they are in the cache.
    const auto edge = [&](std::int64_t total, std::int64_t at) {
      return std::min(total, divide_up(total, blocks) * at);
    };
    Dims greatest(static_cast<int>(rank), 0);
    bool sound = true;
    std::int64_t count = 0;
    for (; sound && block < last; ++block) {
      count += surveyor.count_rises(edge(nnz, block), edge(nnz, block + 1));
      sound = surveyor.measure(edge(nnz, block), edge(nnz, block + 1), greatest.data());
      if (starts == nullptr) continue;
      sound = sound && surveyor.pointers_rise(edge(rows, block), edge(rows, block + 1));
      if (sound) count += surveyor.count_new_rows(edge(rows, block), edge(rows, block + 1));
    }
    if (block < last) surveyor.measure(edge(nnz, block), edge(nnz, last), greatest.data());
    const std::scoped_lock lock(mutex);
    is_sound = is_sound && sound;
    rises += count;
    for (std::int64_t dim = 0; dim < rank; ++dim) survey[1 + dim] = std::max(survey[1 + dim], greatest[dim]);
  });
  const IndexVerdict order = rises + 1 >= nnz ? IndexVerdict::canonical : IndexVerdict::unordered;
  survey[0] = to_number(is_sound ? order : IndexVerdict::malformed);
}

void survey(const args::survey_indices& args, const Tensor& result) {
  visit_dtype<kIndexDTypes>(args.indices.dtype(),
                            [&]<class I>() { survey_typed<I>(args, result.data<std::int64_t>()); });
}

/// Threads take equal stretches of the elements and the results, as those lie when merged.
template <class I>
void count_typed(const I* elements, std::int64_t length, bool inclusive, I* counts, std::int64_t size) {
  const std::int64_t shift = inclusive ? 0 : 1;
  const auto elements_before = [=](std::int64_t place) {
    return first_where(std::max<std::int64_t>(place - size, 0), std::min(place, length),
                       [=](std::int64_t at) { return elements[at] >= place - at - shift; });
  };
  parallel_for(length + size, grain_for(24), [=](std::int64_t begin, std::int64_t end) {
    const std::int64_t last = elements_before(end);
    const std::int64_t origin = begin - elements_before(begin);
    const std::int64_t first = first_where(begin - origin, last, [=](std::int64_t at) { return elements[at] >= 0; });
    const std::int64_t beyond = first_where(first, last, [=](std::int64_t at) { return elements[at] >= size; });
    if (end - last <= origin) return;
    count_reached(elements + first, beyond - first, 0, shift - origin, first, counts + origin, end - last - origin);
  });
}

void count_below(const args::count_below& args, const Tensor& result) {
  visit_dtype<kIndexDTypes>(result.dtype(), [&]<class I>() {
    count_typed(args.input.data<I>(), args.input.numel(), args.inclusive, result.data<I>(), args.size);
  });
}

/// Rounds down, with a multiplication.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(std::uint64_t positive)
      : shift_(std::bit_width(positive - 1)),
        factor_(static_cast<std::uint64_t>(((__uint128_t{1} << (63 + shift_)) - 1) / positive) + 1) {}

  std::int64_t quotient_of(std::int64_t number) const {
    const std::int64_t sign = number >> 63;
    const std::uint64_t twice = 2 * static_cast<std::uint64_t>(number ^ sign);
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(__uint128_t{twice} * factor_ >> 64) >> shift_) ^ sign;
  }

 private:
  int shift_;
  std::uint64_t factor_;
};

template <class Position, class I>
void unravel_typed(const Position* positions, std::int64_t count, IntSpan shape, I* indices) {
  constexpr std::int64_t kBlock = 1024;
  std::array<Divisor, OPDOCK_MAX_RANK> divisors;
  for (int dim = 1; dim < shape.rank(); ++dim) divisors[dim] = Divisor(shape[dim]);
  parallel_for(count, grain_for(24 * shape.rank()), [&](std::int64_t begin, std::int64_t end) {
    std::array<std::int64_t, kBlock> rest;
    for (; begin < end; begin += kBlock) {
      const std::int64_t length = std::min(kBlock, end - begin);
      std::copy_n(positions + begin, length, rest.data());
      for (int dim = shape.rank() - 1; dim > 0; --dim) {
        const Divisor divisor = divisors[dim];
        const std::uint64_t size = shape[dim];
        I* const row = indices + (dim * count) + begin;
        for (std::int64_t at = 0; at < length; ++at) {
          const std::int64_t quotient = divisor.quotient_of(rest[at]);
          row[at] = static_cast<I>(rest[at] - (quotient * size));
          rest[at] = quotient;
        }
      }
      std::copy_n(rest.data(), length, indices + begin);
    }
  });
}

void unravel(const args::unravel_positions& args, const Tensor& result) {
  visit_dtype<kIndexDTypes>(args.input.dtype(), [&]<class Position>() {
    visit_dtype<kIndexDTypes>(result.dtype(), [&]<class I>() {
      unravel_typed(args.input.data<Position>(), args.input.numel(), args.shape, result.data<I>());
    });
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse

OPDOCK_REGISTER(registrar) {
  using namespace opdock::cpu;
  registrar.add_kernel<sparse::survey>(sparse::kIndexDTypes);
  registrar.add_kernel<sparse::count_below>(sparse::kIndexDTypes);
  registrar.add_kernel<sparse::unravel>(sparse::kIndexDTypes);
}
