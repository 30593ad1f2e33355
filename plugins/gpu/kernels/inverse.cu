// `inverse`, by Gauss-Jordan elimination in the result. A block eliminates one matrix's panel of columns, and a matrix
// product then takes the same steps in the other columns.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/linalg.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/copies.hpp>

#include "gemm/multiply.hpp"
#include "gemm/product.hpp"

namespace opdock::gpu {
namespace {

/// A row of a panel is within one warp.
constexpr int kPanelColumns = kMinWarpSize;

template <class T>
OPDOCK_GPU double magnitude(T number) {
  if constexpr (kIsComplex<T>) {
    return magnitude(number.real()) + magnitude(number.imag());
  } else {
    return number != number ? HUGE_VAL : std::abs(number);
  }
}

/// Exactly 1 for equal numbers, so that a repeated row cancels to zeros.
template <class T>
OPDOCK_GPU T quotient(T a, T b) {
  if constexpr (kIsComplex<T>) {
    const auto scale = std::fmax(std::abs(b.real()), std::abs(b.imag()));
    b = b / scale;
    return a / scale * T(b.real(), -b.imag()) / (b.real() * b.real() + b.imag() * b.imag());
  } else {
    return a / b;
  }
}

template <class T>
struct Elimination {
  T* matrices;
  std::int64_t* pivot_rows;  ///< for each matrix, one for each step
  std::int64_t count;
  std::int64_t side;
  std::int64_t first;  ///< the panel's first column
  int width;
};

template <class T, int Threads>
struct EliminatePanel : Elimination<T> {
  static constexpr int kThreads = Threads;
  static constexpr int kSearchers = 32;
  struct Candidate {
    double size;
    std::int64_t row;
  };
  struct Shared {
    Candidate candidates[kSearchers];
    T pivots[kPanelColumns];
  };

  Fault singular;

  /// The largest element of a column from row `step` on, for the threads that swap the rows.
  OPDOCK_GPU Candidate find_pivot(Thread thread, Shared& shared, const T* column, std::int64_t step) const {
    const std::int64_t size = this->side;
    Candidate best{-1, step};
    if (thread.index < kSearchers) {
      for (std::int64_t row = step + thread.index; row < size; row += kSearchers) {
        const double found = magnitude(column[row * size]);
        if (found > best.size) best = {found, row};
      }
      shared.candidates[thread.index] = best;
    }
    sync_block();
    best = shared.candidates[0];
    if (thread.index >= kPanelColumns) return best;
    for (int each = 1; each < kSearchers && each < size - step; ++each) {
      if (shared.candidates[each].size > best.size) best = shared.candidates[each];
    }
    return best;
  }

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const std::int64_t size = this->side;
    T* const panel = this->matrices + thread.block * size * size + this->first;
    OPDOCK_NO_UNROLL
    for (int column = 0; column < this->width; ++column) {
      const std::int64_t step = this->first + column;
      const Candidate best = find_pivot(thread, shared, panel + column, step);
      if (thread.index == 0) this->pivot_rows[thread.block * size + step] = best.row;
      if (thread.index == 0 && best.size == 0) singular.raise(thread.block);
      if (thread.index < this->width) {
        shared.pivots[thread.index] = panel[best.row * size + thread.index];
        panel[best.row * size + thread.index] = panel[step * size + thread.index];
      }
      sync_block();
      eliminate(thread, panel, column, shared.pivots);
      sync_block();
    }
  }

  OPDOCK_GPU void eliminate(Thread thread, T* panel, int pivot_column, const T* pivots) const {
    constexpr int kRowsAtOnce = Threads / kPanelColumns;
    constexpr int kTurn = 4;
    const std::int64_t size = this->side;
    const int column = thread.index % kPanelColumns;
    const T pivot = pivots[pivot_column];
    // The pivot's own column takes the place of the identity's.
    const T scale = column == pivot_column || column >= this->width ? T(1) : pivots[column];
    OPDOCK_NO_UNROLL
    for (std::int64_t start = 0; start < size; start += kTurn * kRowsAtOnce) {
      T leads[kTurn];
      T elements[kTurn];
      OPDOCK_UNROLL
      for (int each = 0; each < kTurn; ++each) {
        const std::int64_t row = start + each * kRowsAtOnce + thread.index / kPanelColumns;
        const bool present = row < size && column < this->width;
        leads[each] = present ? panel[row * size + pivot_column] : T(0);
        elements[each] = present && column != pivot_column ? panel[row * size + column] : T(0);
      }
      sync_warp();
      OPDOCK_UNROLL
      for (int each = 0; each < kTurn; ++each) {
        const std::int64_t row = start + each * kRowsAtOnce + thread.index / kPanelColumns;
        if (row >= size || column >= this->width) continue;
        const bool is_pivot = row == this->first + pivot_column;
        const T factor = quotient(is_pivot ? scale : leads[each], pivot);
        panel[row * size + column] = is_pivot ? factor : multiply_add(-factor, scale, elements[each]);
      }
    }
  }
};

/// Outside the panel, swaps the rows as it did, and moves the pivots' rows out, leaving zeros.
template <class T>
struct TakePivotRows : Elimination<T> {
  T* taken;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t size = this->side;
    const std::int64_t matrix = thread.global / size;
    const std::int64_t column = thread.global - matrix * size;
    if (matrix >= this->count || (column >= this->first && column < this->first + this->width)) return;
    T* const elements = this->matrices + matrix * size * size + column;
    OPDOCK_NO_UNROLL
    for (int each = 0; each < this->width; ++each) {
      const std::int64_t step = this->first + each;
      const std::int64_t row = this->pivot_rows[matrix * size + step];
      taken[(matrix * kPanelColumns + each) * size + column] = elements[row * size];
      elements[row * size] = elements[step * size];
      elements[step * size] = 0;
    }
  }
};

/// Swapping a matrix's rows swaps its inverse's columns. Each thread undoes that in one row.
template <class T>
struct RestoreColumns : Elimination<T> {
  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t size = this->side;
    if (thread.global >= this->count * size) return;
    T* const row = this->matrices + thread.global * size;
    const std::int64_t* const swaps = this->pivot_rows + thread.global / size * size;
    OPDOCK_NO_UNROLL
    for (std::int64_t step = size - 1; step >= 0; --step) {
      const T held = row[step];
      row[step] = row[swaps[step]];
      row[swaps[step]] = held;
    }
  }
};

/// Adds the panel times the pivots' rows to the columns from `begin` to `end`.
void update_columns(const Queue& queue, const Tensor& result, const Tensor& taken, std::int64_t first,
                    std::int64_t width, std::int64_t begin, std::int64_t end) {
  if (begin == end) return;
  const std::int64_t count = taken.size(0);
  const std::int64_t side = taken.size(2);
  const Tensor panel = result.as_strided({count, side, width}, {side * side, side, 1}, first);
  const Tensor updated = result.as_strided({count, side, end - begin}, {side * side, side, 1}, begin);
  const Tensor rows = taken.as_strided({count, width, end - begin}, taken.strides(), begin);
  ScaledBatch product{BatchedProduct(panel, rows, updated, updated), updated, &updated};
  multiply(queue, product);
}

void invert(Queue& queue, const args::inverse& args, const Tensor& result) {
  const std::int64_t side = result.shape().back();
  const std::int64_t count = result.numel() / (side * side);
  const Tensor pivot_rows = queue.scratch({count, side}, DType::int64);
  const Tensor taken = side > kPanelColumns ? queue.scratch({count, kPanelColumns, side}, result.dtype()) : Tensor();
  const Fault singular = queue.fault(OPDOCK_VALUE_ERROR, "matrix {} of 'input' is singular");
  copy_(result, args.input);
  visit_stored<args::inverse::kDTypes>(result.dtype(), [&]<class T>() {
    Elimination<T> state{data<T>(result), data<std::int64_t>(pivot_rows), count, side, 0, 0};
    for (; state.first < side; state.first += kPanelColumns) {
      state.width = static_cast<int>(std::min<std::int64_t>(kPanelColumns, side - state.first));
      if (!taken.defined()) {
        queue.launch(count, EliminatePanel<T, kMaxWarpSize>{state, singular});
        continue;
      }
      queue.launch(count, EliminatePanel<T, 512>{state, singular});
      queue.launch_threads(count * side, TakePivotRows<T>{state, data<T>(taken)});
      update_columns(queue, result, taken, state.first, state.width, 0, state.first);
      update_columns(queue, result, taken, state.first, state.width, state.first + state.width, side);
    }
    queue.launch_threads(count * side, RestoreColumns<T>{state});
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::invert>(registrar, args::inverse::kDTypes, kAnyInputStrides);
}
