// Cutting a product's result into blocks, for the caches and the threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/matrix_product.hpp>
#include <opdock/parallel.hpp>
#include <utility>

namespace opdock::gemm::inline OPDOCK_ISA {

inline constexpr double kCyclesPerThread = 6000;

/// How many of the tasks that each take `cycles` are worth a thread.
inline std::int64_t grain_for(double cycles) { return static_cast<std::int64_t>(kCyclesPerThread / cycles) + 1; }

constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) { return divide_up(count, unit) * unit; }

/// A size cut into `count` nearly equal pieces, each but the last a multiple of `unit`.
struct Cut {
  std::int64_t size;
  std::int64_t unit;
  std::int64_t count;

  static Cut at_most(std::int64_t longest, std::int64_t size, std::int64_t unit) {
    return {size, unit, size <= longest ? 1 : divide_up(size, longest)};
  }

  std::int64_t start(std::int64_t piece) const {
    if (piece == 0 || piece == count) return piece == 0 ? 0 : size;
    const std::int64_t units = divide_up(size, unit);
    return std::min(size, (units / count * piece + units % count * piece / count) * unit);
  }
  std::int64_t longest() const { return count == 1 ? size : round_up(divide_up(size, count), unit); }
  bool can_be_finer() const { return size > count * unit; }
};

struct Blocks {
  Cut rows;
  Cut columns;
  std::int64_t grain;  ///< of the blocks of all products

  std::int64_t blocks() const { return rows.count * columns.count; }

  /// Cuts the result finer until the threads have equal shares, or so many that it does not matter. All `products`
  /// together take `cycles`.
  void share_out(std::int64_t products, double cycles, bool may_cut_rows) {
    grain = products * blocks();
    if (cycles < 2 * kCyclesPerThread) return;
    const auto threads = static_cast<std::int64_t>(std::min<double>(num_threads(), cycles / kCyclesPerThread));
    while (products * blocks() % threads != 0 && products * blocks() < 16 * threads) {
      if (may_cut_rows && rows.can_be_finer() && (rows.longest() >= columns.longest() || !columns.can_be_finer())) {
        ++rows.count;
      } else if (columns.can_be_finer()) {
        ++columns.count;
      } else {
        break;
      }
    }
    grain = std::max<std::int64_t>(products * blocks() / threads, 1);
  }
};

/// Narrows `product` to one of its blocks, and gives that block's first row and column.
template <class T, class S>
std::pair<std::int64_t, std::int64_t> keep_block(MatrixProduct<T, S>& product, const Blocks& cuts, std::int64_t block) {
  const std::int64_t down = block / cuts.columns.count;
  const std::int64_t across = block % cuts.columns.count;
  const std::int64_t row = cuts.rows.start(down);
  const std::int64_t column = cuts.columns.start(across);
  product.rows = cuts.rows.start(down + 1) - row;
  product.columns = cuts.columns.start(across + 1) - column;
  product.left = product.left.from(row, 0);
  product.right = product.right.from(0, column);
  product.bias = product.bias.from(row, column);
  product.result = product.result.from(row, column);
  return {row, column};
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
