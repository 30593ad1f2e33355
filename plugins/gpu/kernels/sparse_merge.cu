// `merge_entries`. An entry's place is the number of entries before it in the first operand, and of those before it
// that only the second has. Bisection gives the one, and a scan the other.
#include <cstdint>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/copies.hpp>

#include "library/scan.hpp"
#include "reduce/any_of.hpp"
#include "sparse/pattern.hpp"

namespace opdock::gpu {
namespace {

struct Operands {
  Pattern first;
  Pattern second;
  int rank;  ///< of the indices, so 1 for CSR
  /// For each number of the second's entries, how many of that many the first lacks.
  std::uint64_t* added;

  struct Found {
    std::int64_t entry;
    bool is_same;
  };

  /// The first entry of `in` that is not before the `entry` of `of`.
  OPDOCK_GPU Found find(const Pattern& of, std::int64_t entry, const Pattern& in) const {
    const std::int64_t row = of.is_csr() ? of.row_of(entry) : 0;
    Found found{of.is_csr() ? in.start(row) : 0, false};
    for (std::int64_t end = of.is_csr() ? in.start(row + 1) : in.nnz(); found.entry < end;) {
      const std::int64_t middle = (found.entry + end) >> 1;
      std::int64_t lead = 0;
      for (int dim = 0; dim < rank && lead == 0; ++dim) lead = in.index(middle, dim) - of.index(entry, dim);
      if (lead == 0) return {middle, true};
      found.entry = lead < 0 ? middle + 1 : found.entry;
      end = lead < 0 ? end : middle;
    }
    return found;
  }
};

struct MarkAdded : Operands {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global > second.nnz()) return;
    added[thread.global] = thread.global > 0 && !find(second, thread.global - 1, first).is_same ? 1 : 0;
  }
};

using Indices = folding::AnyOf<std::int32_t, std::int64_t>;

struct WriteStarts : Operands {
  Indices starts;
  std::int64_t count;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t row = thread.global;
    if (row >= count) return;
    const auto start_in = [=](const Pattern& pattern) {
      return pattern.is_csr() ? pattern.start(row) : row * pattern.nnz();
    };
    starts.store(row, start_in(first) + static_cast<std::int64_t>(added[start_in(second)]));
  }
};

/// A thread for each entry of both operands.
template <class T>
struct WriteEntries : Operands {
  const T* first_values;
  const T* second_values;
  Indices indices;
  T* values;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global < first.nnz()) {
      const Found other = find(first, thread.global, second);
      write(first, thread.global, thread.global + static_cast<std::int64_t>(added[other.entry]),
            first_values[thread.global] + (other.is_same ? second_values[other.entry] : T{0}));
      return;
    }
    const std::int64_t entry = thread.global - first.nnz();
    if (entry >= second.nnz() || added[entry + 1] == added[entry]) return;
    write(second, entry, find(second, entry, first).entry + static_cast<std::int64_t>(added[entry]),
          second_values[entry]);
  }

  OPDOCK_GPU void write(const Pattern& from, std::int64_t entry, std::int64_t place, T value) const {
    values[place] = value;
    for (int dim = 0; dim < rank; ++dim)
      indices.store((dim * (first.nnz() + second.nnz())) + place, from.index(entry, dim));
  }
};

void merge(Queue& queue, const args::merge_entries& args, const Tensor& starts, const Tensor& indices,
           const Tensor& values) {
  const Tensor added = queue.scratch({args.other.nnz() + 1}, DType::uint64);
  const Operands operands{Pattern(args.input), Pattern(args.other), indices.ndim() == 1 ? 1 : args.input.ndim(),
                          data<std::uint64_t>(added)};
  queue.launch_threads(added.numel(), MarkAdded{operands});
  scan(queue, operands.added, operands.added, added.numel());
  queue.launch_threads(starts.numel(), WriteStarts{operands, Indices(starts), starts.numel()});
  copy_(indices, 0);
  copy_(values, 0);
  visit_stored<kSparseSummed>(values.dtype(), [&]<class Held>() {
    using T = Wrapping<Held>;
    queue.launch_threads(values.numel(),
                         WriteEntries<T>{operands, data<T>(args.input.values()), data<T>(args.other.values()),
                                         Indices(indices), data<T>(values)});
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) { opdock::gpu::add_kernel<opdock::gpu::merge>(registrar, opdock::gpu::kSparseSummed); }
