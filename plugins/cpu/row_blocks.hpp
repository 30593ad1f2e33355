// Walks a contiguous input and result of one shape in cache-sized blocks of rows, as elements of one type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opdock/parallel.hpp>

#include "copy/copy.hpp"
#include "reduce/reduce.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// A block of more than one row stays within both of these.
inline constexpr std::int64_t kBlockBytes = 8 << 10;
inline constexpr std::int64_t kMostBlockRows = 128;

/// Whole rows, or a piece of one, with no gaps. `input` and `output` may be the same memory.
template <class T>
struct RowBlock {
  const T* input;
  T* output;
  std::int64_t first_row;
  std::int64_t rows;
  std::int64_t first_column;
  std::int64_t columns;
  const std::byte* next_input;  ///< as it is stored, or this block's own if it is the last
  std::int64_t input_size;      ///< of a stored element

  /// Called while this block's element `index` is computed, it keeps the memory busy with the next block.
  void prefetch(std::int64_t index) const { __builtin_prefetch(next_input + index * input_size); }
  Leaf leaf() const { return {input, columns, rows, columns, 0}; }
};

enum class LongRows : std::uint8_t { whole, in_pieces };

/// Whether a row's statistics are best found by the thread that then rescales it, while it is in the cache. If not,
/// all threads find them, in a pass of their own.
constexpr bool suits_one_pass(std::int64_t rows, std::int64_t length) {
  return length <= (rows < 4 ? 16 << 10 : 256 << 10);
}

/// Calls `compute(block)` on blocks that cover the rows of `length` elements. `cost` is as in Reducer. The result
/// may be the input itself.
template <class T, class Compute>
void for_each_row_block(const Tensor& input, const Tensor& result, std::int64_t length, LongRows long_rows,
                        std::int64_t cost, Compute compute) {
  constexpr std::int64_t kBlockElements = kBlockBytes / sizeof(T);
  const std::int64_t rows = input.numel() / length;
  const std::int64_t width = long_rows == LongRows::whole ? length : std::min(length, kBlockElements);
  const std::int64_t height = std::clamp<std::int64_t>(kBlockElements / length, 1, std::min(rows, kMostBlockRows));
  const std::int64_t pieces = divide_up(length, width);
  const std::int64_t input_size = size_of(input.dtype());
  const bool in_place = input.raw_data() == result.raw_data();
  const std::uint32_t hints = in_place ? 0 : hints_for(input.numel() * (input_size + size_of(result.dtype())));
  const bool converts = input.dtype() != dtype_of<T>;
  const bool stages = result.dtype() != dtype_of<T> || hints != 0;

  const std::int64_t grain = grain_for(height * width * cost * size_of(widened(dtype_of<T>)));
  parallel_for(divide_up(rows, height) * pieces, grain, [&](std::int64_t begin, std::int64_t end) {
    const Tensor scratch = stages ? Tensor::allocate({height * width}, dtype_of<T>) : Tensor();
    for (std::int64_t number = begin; number < end; ++number) {
      const std::int64_t row = number / pieces * height;
      const std::int64_t column = number % pieces * width;
      const std::int64_t first = row * length + column;
      T* const output = stages ? scratch.data<T>() : result.data<T>() + first;
      const std::int64_t block_rows = std::min(height, rows - row);
      const std::int64_t columns = std::min(width, length - column);
      const std::int64_t next =
          first + 2 * block_rows * columns <= input.numel() ? first + block_rows * columns : first;
      const RowBlock<T> block{.input = converts ? output : input.data<T>() + first,
                              .output = output,
                              .first_row = row,
                              .rows = block_rows,
                              .first_column = column,
                              .columns = columns,
                              .next_input = static_cast<const std::byte*>(input.raw_data()) + next * input_size,
                              .input_size = input_size};
      if (converts) copy_run(run_at(input, first), run_at(output), block.rows * block.columns);
      compute(block);
      if (stages) copy_run(run_at(output), run_at(result, first), block.rows * block.columns, hints);
    }
    finish_writes(hints);
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
