// `to_dense`, and `matmul` of a CSR matrix.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/args/sparse_construction.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/copies.hpp>

#include "reduce/team.hpp"
#include "sparse/pattern.hpp"

namespace opdock::gpu {
namespace {

/// A complex element is two words, since it is aligned only as its parts are.
template <class Word>
struct Densify {
  Pattern pattern;
  const Word* values;
  Word* dense;
  int words;
  int rank;
  std::array<std::int64_t, OPDOCK_MAX_RANK> shape;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t entry = thread.global;
    if (entry >= pattern.nnz()) return;
    std::int64_t position = pattern.index(entry);
    if (pattern.is_csr()) {
      position += pattern.row_of(entry) * shape[1];
    } else {
      for (int dim = 1; dim < rank; ++dim) position = (position * shape[dim]) + pattern.index(entry, dim);
    }
    for (int word = 0; word < words; ++word) dense[(position * words) + word] = values[(entry * words) + word];
  }
};

void densify(Queue& queue, const args::to_dense_sparse& args, const Tensor& result) {
  copy_(result, 0);
  visit_size(size_of(real_part(result.dtype())), [&]<class Word>() {
    const int words = category(result.dtype()) == Category::complex ? 2 : 1;
    Densify<Word> kernel{
        Pattern(args.input), data<Word>(args.input.values()), data<Word>(result), words, result.ndim(), {}};
    std::copy_n(result.shape().data(), result.ndim(), kernel.shape.data());
    queue.launch_threads(args.input.nnz(), kernel);
  });
}

/// A thread adds runs of this many terms, and then the sums of those.
constexpr std::int64_t kRun = 128;

/// A team within a warp makes each sum, with the teams for neighbouring columns side by side. A row of more than
/// `segment` entries is first summed in the parts that it has of each segment of all entries. A segment meets at most
/// two such rows: at its first entry, and at its last. There are no atomics, so every run gives the same bits.
template <class T>
struct Product {
  Pattern pattern;
  const T* values;
  const T* other;
  T* partials;  ///< [segments, 2, width]
  std::int64_t width;
  int segment_bits;
  Team team;
  Divider strips;  ///< of the columns that teams side by side take
  T* sums;         ///< [items, width]
  std::int64_t items;

  /// The item and the column of a thread's team, and whether those exist.
  struct Task {
    std::int64_t item;
    std::int64_t column;
    bool exists;
  };

  OPDOCK_GPU Task task_of(Thread thread) const {
    const Divider::Result unit = strips.divide(thread.global >> count_ones(team.span() - 1));
    const std::int64_t column = (unit.remainder * team.spacing()) + (thread.index & (team.spacing() - 1));
    return {unit.quotient, column, unit.quotient < items && column < width};
  }

  OPDOCK_GPU bool is_long(std::int64_t begin, std::int64_t end) const {
    return end - begin > std::int64_t{1} << segment_bits;
  }

  /// This member's share of `term(at)` for `at` in [begin, end).
  template <class Term>
  OPDOCK_GPU T share(Thread thread, std::int64_t begin, std::int64_t end, Term term) const {
    T total{0};
    for (std::int64_t at = begin + team.member(thread); at < end;) {
      T run{0};
      for (int count = 0; count < kRun && at < end; ++count, at += team.size()) run += term(at);
      total += run;
    }
    return total;
  }

  OPDOCK_GPU T share_of_entries(Thread thread, Task task, std::int64_t begin, std::int64_t end) const {
    return share(thread, begin, end,
                 [&](std::int64_t at) { return values[at] * other[(pattern.index(at) * width) + task.column]; });
  }

  OPDOCK_GPU void store_sum(Thread thread, Task task, T total) const {
    for (int distance = team.spacing(); distance < team.span(); distance *= 2) total += shuffle_xor(total, distance);
    if (task.exists && team.member(thread) == 0) sums[(task.item * width) + task.column] = total;
  }
};

template <class T>
struct SumSegments : Product<T> {
  OPDOCK_GPU void operator()(Thread thread) const {
    const auto task = this->task_of(thread);
    T total{0};
    if (task.exists) {
      const Pattern& pattern = this->pattern;
      const std::int64_t first = task.item >> 1 << this->segment_bits;
      const std::int64_t beyond = first + (std::int64_t{1} << this->segment_bits);
      const std::int64_t limit = beyond < pattern.nnz() ? beyond : pattern.nnz();
      const bool at_last = (task.item & 1) != 0;
      const std::int64_t row = pattern.row_of(at_last ? limit - 1 : first);
      const std::int64_t begin = pattern.start(row);
      const std::int64_t end = pattern.start(row + 1);
      if (this->is_long(begin, end) && at_last == (begin > first)) {
        total = this->share_of_entries(thread, task, at_last ? begin : first, end < limit ? end : limit);
      }
    }
    this->store_sum(thread, task, total);
  }
};

template <class T>
struct SumRows : Product<T> {
  OPDOCK_GPU void operator()(Thread thread) const {
    const auto task = this->task_of(thread);
    const std::int64_t begin = task.exists ? this->pattern.start(task.item) : 0;
    const std::int64_t end = task.exists ? this->pattern.start(task.item + 1) : 0;
    const int bits = this->segment_bits;
    const auto partial = [&](std::int64_t segment) {
      return this->partials[(((2 * segment) + (begin > segment << bits ? 1 : 0)) * this->width) + task.column];
    };
    const T total = this->is_long(begin, end) ? this->share(thread, begin >> bits, ((end - 1) >> bits) + 1, partial)
                                              : this->share_of_entries(thread, task, begin, end);
    this->store_sum(thread, task, total);
  }
};

template <class T>
void multiply_typed(Queue& queue, const Tensor& input, const Tensor& other, const Tensor& result) {
  const std::int64_t rows = result.size(0);
  const std::int64_t width = result.numel() / rows;
  const Team team = Team::fitting((input.nnz() / rows / 4) + 1, width, kMinWarpSize, kMinWarpSize);
  // The second limit keeps the partial sums within the size of the values.
  const int segment_bits = std::bit_width(static_cast<std::uint64_t>(std::max(kRun * team.size(), 2 * width) - 1));
  const std::int64_t segments = divide_up(input.nnz(), std::int64_t{1} << segment_bits);
  const std::int64_t slots = segments > 1 ? 2 * segments : 0;
  const Tensor partials = queue.scratch({slots, width}, result.dtype());
  const std::int64_t strips = divide_up(width, team.spacing());
  const auto into = [&](const Tensor& sums, std::int64_t items) {
    return Product<T>{
        Pattern(input),  data<T>(input.values()), data<T>(other), data<T>(partials), width, segment_bits, team,
        Divider(strips), data<T>(sums),           items};
  };
  queue.launch_threads(slots * strips * team.span(), SumSegments<T>{into(partials, slots)});
  queue.launch_threads(rows * strips * team.span(), SumRows<T>{into(result, rows)});
}

void multiply(Queue& queue, const args::matmul_csr& args, const Tensor& result) {
  visit_stored<kSparseSummed>(result.dtype(),
                              [&]<class T>() { multiply_typed<Wrapping<T>>(queue, args.input, args.other, result); });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::densify>(registrar, dtypes::all);
  gpu::add_kernel<gpu::multiply>(registrar, gpu::kSparseSummed);
}
