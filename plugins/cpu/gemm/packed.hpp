// Products with a right factor that is packed once, for many calls.
#pragma once

#include <opdock/families/matrix_product.hpp>
#include <opdock/parallel.hpp>

#include <algorithm>
#include <cstdint>

#include "gemm/convert.hpp"
#include "gemm/plan.hpp"
#include "gemm/tiles.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// A factor of floats or doubles as panels, each one tile wide and as deep as the factor. A thread reads its share once
/// for each block of rows, and fetches it ahead, so that memory is no slower than the cache. Copies share the panels.
template <class T>
class PackedFactor {
 public:
  /// It does not if a Plan would be faster: by packing `left`, by transposing, or by sharing out the depth.
  static bool suits(const MatrixProduct<void>& product) {
    const bool is_mostly_depth = product.depth >= 4096 && product.columns < 256 && product.rows < 32;
    // A tile of a few narrow registers would wait for its own sums.
    if (product.rows * kPanelRowBytes < 256) return false;
    return product.left.column_stride == 1 && product.columns >= kWidth<T> &&
           product.depth <= kMostAddedSums * kLongestRun && !is_mostly_depth;
  }

  PackedFactor(const Matrix<const T>& factor, std::int64_t depth, std::int64_t columns)
      : depth_step_(Cut::at_most(kLongestRun, depth, 16).longest()),
        widest_strip_(std::clamp(kSliceBytes / kPanelRowBytes / depth_step_ * kPanel, kPanel, kMostStripColumns)),
        panels_(Tensor::allocate({divide_up(columns, kPanel), depth, kPanel}, dtype_of<T>)) {
    parallel_for(panels_.size(0), cpu::grain_for(depth * kPanelRowBytes), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t column = begin * kPanel; column < end * kPanel; column += kPanel) {
        convert_block(factor.from(0, column), panels_from(column), depth, std::min(kPanel, columns - column));
      }
    });
  }

  std::int64_t bytes() const { return panels_.numel() * std::int64_t{sizeof(T)}; }

  /// Stands in for `product.right`. The bias and the result have a column stride of 1. Each part of the result goes to
  /// `finish(row, column, rows, columns)` on the thread that made it. `cycles` is the rough cost of all that.
  template <class Finish>
  void multiply(const MatrixProduct<T>& product, double cycles, const Finish& finish) const {
    const std::int64_t panels = panels_.size(0);
    const auto threads = static_cast<std::int64_t>(std::clamp<double>(cycles / kCyclesPerThread, 1, num_threads()));
    const Cut blocks = cut_rows(product, threads);
    const std::int64_t tasks = blocks.count * panels;
    parallel_for(tasks, std::max<std::int64_t>(tasks / threads, 1), [&](std::int64_t task, std::int64_t end) {
      while (task < end) {
        const std::int64_t row = blocks.start(task / panels);
        const std::int64_t rows = blocks.start(task / panels + 1) - row;
        const std::int64_t first = task % panels * kPanel;
        const std::int64_t widest = round_up(divide_up(kPartBytes / kPanelRowBytes, rows) * kPanel, widest_strip_);
        const std::int64_t last = std::min(first + std::min(widest, (end - task) * kPanel), product.columns);
        for (std::int64_t column = first; column < last; column += widest_strip_) {
          multiply_strip({rows, std::min(widest_strip_, last - column), product.depth, product.left.from(row, 0),
                          panels_from(column).read_only(), product.bias.from(row, column),
                          product.result.from(row, column)});
        }
        finish(row, first, rows, last - first);
        task += divide_up(last - first, kPanel);
      }
    });
  }

 private:
  static constexpr std::int64_t kPanel = kTileColumns<T>;
  static constexpr std::int64_t kPanelRowBytes = kPanel * sizeof(T);
  /// The part of a strip that is summed at a time. It stays in the second-level cache, beside the next.
  static constexpr std::int64_t kSliceBytes = 96 << 10;
  /// Of the result, which `finish` is to find there too.
  static constexpr std::int64_t kPartBytes = 128 << 10;
  static constexpr std::int64_t kMostStripColumns = 512;
  static constexpr std::int64_t kMostBlockRows = 192;

  Matrix<T> panels_from(std::int64_t column) const {
    return {static_cast<T*>(panels_.raw_data()) + column * panels_.size(1), kPanel, 1};
  }

  Cut cut_rows(const MatrixProduct<T>& product, std::int64_t threads) const {
    if (bytes() <= kPackedBytes && product.rows >= 2 * kTileRows<T> * threads) {
      // The factor stays in the cache, so parts can be whole rows. Threads that shared short rows would prefetch each
      // other's results.
      const std::int64_t most = std::max<std::int64_t>(kPartBytes / kPanelRowBytes / panels_.size(0), 2 * kTileRows<T>);
      const std::int64_t count = round_up(divide_up(product.rows, std::min(most, kMostBlockRows)), threads);
      return {product.rows, 2, count};
    }
    // Each block reads the whole factor, so few rows are cut only if the panels are too few to share.
    Cut blocks = Cut::at_most(kMostBlockRows, product.rows, kTileRows<T>);
    for (; blocks.can_be_finer(); ++blocks.count) {
      const std::int64_t tasks = blocks.count * panels_.size(0);
      if (tasks % threads == 0 || tasks >= (blocks.longest() < 64 ? 4 : 16) * threads) break;
    }
    return blocks;
  }

  /// Sums some neighbouring panels, a slice of their depth at a time.
  [[gnu::noinline]] void multiply_strip(const MatrixProduct<T>& strip) const {
    const std::int64_t strip_elements = round_up(strip.columns, kPanel) * strip.depth;
    const std::int64_t share_bytes = std::min(divide_up(kPanelRowBytes, strip.rows), cpu::kCacheLineBytes);
    MatrixProduct<T> slice = strip;
    for (std::int64_t done = 0; done < strip.depth; done += slice.depth) {
      slice.depth = std::min(depth_step_, strip.depth - done);
      slice.left = strip.left.from(0, done);
      slice.right = strip.right.from(done, 0);
      // Each row fetches its share of the next slice, or of the next strip's first.
      const std::int64_t to_next =
          done + slice.depth < strip.depth ? slice.depth * kPanel : strip_elements - done * kPanel;
      const auto share_of = [&](std::int64_t row, std::int64_t rows, const T* panel) {
        const std::int64_t offset = to_next * std::int64_t{sizeof(T)} + row * share_bytes * slice.depth;
        return Prefetch{reinterpret_cast<std::intptr_t>(panel) + offset, rows * share_bytes};
      };
      multiply_rows(slice, strip.depth * kPanel, 0, share_of);
      slice.bias = strip.result.read_only();
    }
  }

  std::int64_t depth_step_;
  std::int64_t widest_strip_;
  Tensor panels_;
};

}  // namespace opdock::gemm::inline OPDOCK_ISA
