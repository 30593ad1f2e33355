// `sort`, `argsort`, `msort`, `topk`, `median` and `argsort_rows`.
#include <algorithm>
#include <cstdint>
#include <opdock/args/order.hpp>
#include <opdock/gpu/kernel.hpp>

#include "order/radix_select.hpp"
#include "order/radix_sort.hpp"
#include "order/tile_sort.hpp"

namespace opdock::gpu {
namespace {

bool is_selectable(std::int64_t length) { return length < std::int64_t{kNoPosition}; }

/// Writes the first elements of each sorted slice, as many as the results take.
void write_first(Queue& queue, const Tensor& input, std::int64_t dim, bool descending, const Tensor& values,
                 const Tensor& indices) {
  const SliceGrid grid = SliceGrid::along(input, dim);
  const std::int64_t kept = (values.defined() ? values : indices).size(dim);
  visit_key(input.dtype(), [&]<class Key>() {
    const SlicedCall<Key> call(input, grid, descending, values, indices, kept);
    if (grid.length <= kTile) {
      sort_tiles(queue, call, Kept::first);
    } else if (kept <= kTile && is_selectable(grid.length)) {
      select_by_radix(queue, call, Kept::first);
    } else {
      sort_by_radix(queue, call);
    }
  });
}

void sort(Queue& queue, const args::sort& args, const Tensor& values, const Tensor& indices) {
  write_first(queue, args.input, args.dim, args.descending, values, indices);
}

void argsort(Queue& queue, const args::argsort& args, const Tensor& indices) {
  write_first(queue, args.input, args.dim, args.descending, {}, indices);
}

void msort(Queue& queue, const args::msort& args, const Tensor& values) {
  write_first(queue, args.input, 0, false, values, {});
}

void topk(Queue& queue, const args::topk& args, const Tensor& values, const Tensor& indices) {
  write_first(queue, args.input, args.dim, args.largest, values, indices);
}

Outcome median_of_slices(Queue& queue, const args::median_dim& args, const Tensor& values, const Tensor& indices) {
  const SliceGrid grid = SliceGrid::along(args.input, args.dim);
  if (!is_selectable(grid.length)) return Outcome::declined;
  visit_key(values.dtype(), [&]<class Key>() {
    const SlicedCall<Key> call(args.input, grid, false, values, indices, 1);
    grid.length <= kTile ? sort_tiles(queue, call, Kept::median) : select_by_radix(queue, call, Kept::median);
  });
  return Outcome::done;
}

/// Merges sorted runs of 2^run_bits rows in pairs: each row finds its place in the other run by bisection.
template <class Key>
struct MergeRows {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= rows) return;
    const std::int64_t run = std::int64_t{1} << run_bits;
    const std::int64_t other = (thread.global & -run) ^ run;
    const std::int64_t own = row_at(thread.global);
    std::int64_t low = other;
    for (std::int64_t high = std::min(other + run, rows); low < high;) {
      const std::int64_t middle = (low + high) / 2;
      if (precedes(row_at(middle), own)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    to[(thread.global & ~run) + low - other] = own;
  }

  OPDOCK_GPU std::int64_t row_at(std::int64_t place) const { return run_bits == 0 ? place : from[place]; }

  OPDOCK_GPU bool precedes(std::int64_t a, std::int64_t b) const {
    for (std::int64_t column = 0; column < width; ++column) {
      const Key of_a = keys[a * width + column];
      const Key of_b = keys[b * width + column];
      if (of_a != of_b) return of_a < of_b;
    }
    return a < b;
  }

  SortKeys<Key> keys;
  std::int64_t rows;
  std::int64_t width;
  int run_bits;
  const std::int64_t* from;
  std::int64_t* to;
};

void argsort_rows(Queue& queue, const args::argsort_rows& args, const Tensor& result) {
  const std::int64_t rows = result.numel();
  const int rounds = std::max(bits_for(rows), 1);
  const Tensor spare = queue.scratch({rows}, DType::int64);
  visit_key(args.input.dtype(), [&]<class Key>() {
    for (int round = 0; round < rounds; ++round) {
      const bool to_result = (rounds - round) % 2 == 1;
      queue.launch_threads(rows, MergeRows<Key>{SortKeys<Key>(args.input), rows, args.input.size(1), round,
                                                data<std::int64_t>(to_result ? spare : result),
                                                data<std::int64_t>(to_result ? result : spare)});
    }
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::sort>(registrar, kOrdered);
  gpu::add_kernel<gpu::argsort>(registrar, kOrdered);
  gpu::add_kernel<gpu::msort>(registrar, kOrdered);
  gpu::add_kernel<gpu::argsort_rows>(registrar, kOrdered);
  gpu::add_kernel<gpu::topk>(registrar, dtypes::integer | dtypes::floating);
  gpu::add_kernel<gpu::median_of_slices>(registrar, dtypes::integer | dtypes::floating);
}
