// `copy_`: tiles of any strides and dtypes. Elements are rearranged by their size, and converted where they are
// adjacent.
#include "copy/copy.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <opdock/args/copies.hpp>
#include <opdock/plugin.hpp>

#include "copy/convert.hpp"
#include "copy/move.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kBufferBytes = 16 << 10;
/// Shorter rows are packed end to end before they are converted.
constexpr std::int64_t kShortestConvertedRow = 16;
constexpr std::int64_t kTransposedColumns = 64;

using Mover = void (*)(const Transfer&);

constexpr auto kMovers = [] {
  std::array<Mover, kDTypeCount> table{};
  for_each_dtype<dtypes::all>([&]<class T>() { table[to_c(dtype_of<T>)] = move_tile<sizeof(T)>; });
  return table;
}();

/// Whole words, which the compiler does not pack into a vector through the stack, as it does the bytes of `size_of`.
constexpr auto kSizes = [] {
  std::array<std::int64_t, kDTypeCount> table{};
  for_each_dtype<dtypes::all>([&]<class T>() { table[to_c(dtype_of<T>)] = sizeof(T); });
  return table;
}();

/// Makes the target's rows run forwards through memory, and as long as they can be.
OPDOCK_LANEWISE void straighten(Transfer& transfer, std::int64_t from_size) {
  if (transfer.rows > 1) {
    if (transfer.columns == 1 || std::abs(transfer.to.row_step) < std::abs(transfer.to.column_step)) {
      transfer.swap_axes();
    }
    transfer.join_rows_if_adjacent();
    if (transfer.from.row_step == -from_size) transfer.reverse_rows();
  }
  if (transfer.to.column_step < 0) transfer.reverse_columns();
}

class Conversion {
 public:
  Conversion(OpdockDType from, OpdockDType to)
      : convert_(kConverters[from][to]),
        move_source_(kMovers[from]),
        move_target_(kMovers[to]),
        from_size_(kSizes[from]),
        to_size_(kSizes[to]) {}

  void run(const Transfer& transfer) const {
    const auto& [from, to, rows, columns, streaming] = transfer;
    if (from.column_step == 0 && (rows == 1 || from.row_step == 0)) {
      alignas(16) std::array<std::byte, 16> element;
      convert_(from.data, element.data(), 1, false);
      move_target_({{element.data(), 0, 0}, to, rows, columns, streaming});
    } else if (has_long_rows(from, from_size_, transfer) && has_long_rows(to, to_size_, transfer)) {
      convert_rows(transfer);
    } else {
      convert_in_blocks(transfer);
    }
  }

 private:
  static bool has_long_rows(const Grid& grid, std::int64_t size, const Transfer& transfer) {
    return grid.column_step == size && (transfer.rows == 1 || transfer.columns >= kShortestConvertedRow);
  }

  void convert_rows(const Transfer& transfer) const {
    const auto& [from, to, rows, columns, streaming] = transfer;
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t head_bytes = bytes_to_alignment(to.at(row), kCacheLineBytes);
      const bool streams = streaming && columns * to_size_ >= kShortestStream && head_bytes % to_size_ == 0;
      const std::int64_t head = streams ? head_bytes / to_size_ : columns;
      convert_(from.at(row), to.at(row), head, false);
      if (streams) convert_(from.at(row, head), to.at(row, head), columns - head, true);
    }
  }

  [[gnu::noinline]] void convert_in_blocks(const Transfer& transfer) const {
    const auto& [from, to, rows, columns, streaming] = transfer;
    const std::int64_t capacity = kBufferBytes / std::max(from_size_, to_size_);
    const bool transposed = rows > 1 && from.row_step == from_size_;
    const std::int64_t width = std::min(columns, transposed ? std::max(kTransposedColumns, capacity / rows) : capacity);
    const std::int64_t height = capacity / width;
    for (std::int64_t row = 0; row < rows; row += height) {
      for (std::int64_t column = 0; column < columns; column += width) {
        convert_block({from.from(row, column), to.from(row, column), std::min(height, rows - row),
                       std::min(width, columns - column), streaming});
      }
    }
  }

  /// Each side that has gaps passes through a buffer.
  void convert_block(const Transfer& block) const {
    const auto& [from, to, rows, columns, streaming] = block;
    const auto is_packed = [&](const Grid& grid, std::int64_t size) {
      return grid.column_step == size && (rows == 1 || grid.row_step == columns * size);
    };
    alignas(kCacheLineBytes) std::array<std::byte, kBufferBytes> gathered;
    alignas(kCacheLineBytes) std::array<std::byte, kBufferBytes> converted;
    const Grid source{is_packed(from, from_size_) ? from.data : gathered.data(), columns * from_size_, from_size_};
    const Grid target{is_packed(to, to_size_) ? to.data : converted.data(), columns * to_size_, to_size_};
    if (source.data != from.data) move_source_({from, source, rows, columns, false});
    convert_rows({source, target, 1, rows * columns, streaming && target.data == to.data});
    if (target.data != to.data) move_target_({target, to, rows, columns, streaming});
  }

  Converter convert_;
  Mover move_source_;
  Mover move_target_;
  std::int64_t from_size_;
  std::int64_t to_size_;
};

void convert_tile(const Transfer& transfer, DType from, DType to) {
  if (drops_imaginary_part(from, to)) from = real_part(from);
  if (from == to) {
    kMovers[to_c(to)](transfer);
  } else {
    Conversion(to_c(from), to_c(to)).run(transfer);
  }
}

}  // namespace

void copy_tile(const OpdockTile* from, const OpdockTile* to, std::int64_t rows, std::int64_t columns,
               std::uint32_t hints) {
  if (rows == 0 || columns == 0) return;
  const auto size_in = [](const OpdockTile* tile) { return kSizes[tile->dtype]; };
  const auto grid_of = [&](const OpdockTile* tile) {
    return Grid{static_cast<std::byte*>(tile->data), tile->row_stride * size_in(tile),
                tile->column_stride * size_in(tile)};
  };
  Transfer transfer{grid_of(from), grid_of(to), rows, columns, (hints & OPDOCK_HINT_STREAM) != 0};
  straighten(transfer, size_in(from));
  if (from->dtype == to->dtype) {
    kMovers[to->dtype](transfer);
  } else {
    convert_tile(transfer, static_cast<DType>(from->dtype), static_cast<DType>(to->dtype));
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  registrar.add_tile_copy<opdock::args::copy_>(opdock::dtypes::all, opdock::cpu::copy_tile);
}
