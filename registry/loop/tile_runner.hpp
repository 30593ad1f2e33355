// Walks the tiles of a Tiling on as many threads as pay, and shows each to a body as contiguous arrays.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <opdock/parallel.hpp>

#include "loop/tiling.hpp"
#include "memory/pool.hpp"

namespace opdock::core {

/// A bit per operand of a Tiling.
using OperandSet = std::uint32_t;

/// What is computed for each element.
template <class Body>
concept TileBody = requires(const Body& body, int operand, void* const* operands, std::int64_t count) {
  { body.cost() } -> std::same_as<std::int32_t>;  // as OpdockOpDef::cost, for elements of `compute_dtype`
  { body.compute_dtype } -> std::convertible_to<DType>;
  { body.dtype(operand) } -> std::same_as<DType>;            // in which it takes or gives the operand
  { body.copy(operand) } -> std::same_as<OpdockTileCopyFn>;  // gathers that input, or scatters that output
  { Body::kIsLong } -> std::convertible_to<bool>;  // too long for the processor to start on the next row meanwhile
  body.run(operands, count, OperandSet{});         // the set has the outputs that suit OPDOCK_HINT_STREAM
};

/// Calls `walk(begin, end, hints)` on ranges of tiles, from as many threads as pay.
template <class Walk>
void share_tiles(const Tiling& tiling, const Walk& walk) {
  const std::uint32_t hints = tiling.hints();
  parallel_for(tiling.tile_count(), tiling.tiles_per_thread(), [&](std::int64_t begin, std::int64_t end) {
    walk(begin, end, hints);
    if (hints != 0) std::atomic_thread_fence(std::memory_order_seq_cst);
  });
}

/// How a body reaches one operand.
struct Access {
  DType dtype;            ///< in which the body has it
  OpdockTileCopyFn copy;  ///< to or from a buffer; null if the body uses the operand's own memory
};
using Accesses = std::array<Access, Tiling::kMaxOperands>;

/// One thread's buffers, and the running of a body over one tile after another.
template <TileBody Body>
class TileRunner {
 public:
  TileRunner(const Tiling& tiling, const Accesses& accesses, const Body& body)
      : tiling_(tiling), accesses_(accesses), body_(body), scratch_(lay_out_buffers()) {}

  void run(const Tiling::Tiles& tiles, std::int64_t rows, std::int64_t columns, std::uint32_t hints) {
    Pointers pointers;
    pointers[0] = nullptr;
    bool adjacent = true;
    for (int operand = 0; operand < tiling_.operand_count(); ++operand) {
      if (accesses_[operand].copy == nullptr) {
        pointers[operand] = tiles[operand].data;
        adjacent &= tiles[operand].row_stride == columns;
      } else {
        pointers[operand] = scratch_.data() + buffers_[operand].offset;
        if (operand >= tiling_.output_count()) fill(operand, tiles[operand], rows, columns);
      }
    }
    if (adjacent || rows == 1) {
      call_body(pointers, rows * columns, hints);
    } else {
      call_body_by_row(pointers, tiles, rows, columns, hints);
    }
    for (int output = 0; output < tiling_.output_count(); ++output) {
      if (accesses_[output].copy == nullptr) continue;
      const OpdockTile results = buffer(output, columns);
      accesses_[output].copy(&results, &tiles[output], rows, columns, hints);
    }
  }

 private:
  using Pointers = std::array<void*, Tiling::kMaxOperands>;

  struct Buffer {
    std::size_t offset;
    const void* source;  ///< of the tile that it holds
    std::int64_t rows;
    std::int64_t columns;
  };

  std::size_t lay_out_buffers() {
    std::size_t bytes = 0;
    for (int operand = 0; operand < tiling_.operand_count(); ++operand) {
      if (accesses_[operand].copy == nullptr) continue;
      buffers_[operand] = {.offset = bytes, .source = nullptr, .rows = 0, .columns = 0};
      bytes += align_up(tiling_.tile_elements() * size_of(accesses_[operand].dtype));
    }
    return bytes;
  }

  OpdockTile buffer(int operand, std::int64_t columns) const {
    return {.data = scratch_.data() + buffers_[operand].offset,
            .row_stride = columns,
            .column_stride = 1,
            .dtype = to_c(accesses_[operand].dtype)};
  }

  /// A number or a broadcast row gives the same tile again and again, and is gathered once.
  void fill(int operand, const OpdockTile& from, std::int64_t rows, std::int64_t columns) {
    Buffer& held = buffers_[operand];
    const bool covers = held.columns == columns ? held.rows >= rows : rows == 1 && held.columns > columns;
    if (held.source == from.data && covers) return;
    const OpdockTile to = buffer(operand, columns);
    accesses_[operand].copy(&from, &to, rows, columns, 0);
    held = {.offset = held.offset, .source = from.data, .rows = rows, .columns = columns};
  }

  void call_body_by_row(Pointers& pointers, const Tiling::Tiles& tiles, std::int64_t rows, std::int64_t columns,
                        std::uint32_t hints) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      if (Body::kIsLong && row + 2 < rows) prefetch_row(pointers, tiles, 2, columns, hints);
      call_body(pointers, columns, hints);
      for (int operand = 0; operand < tiling_.operand_count(); ++operand) {
        const auto [dtype, copy] = accesses_[operand];
        const std::int64_t stride = copy == nullptr ? tiles[operand].row_stride : columns;
        pointers[operand] = static_cast<std::byte*>(pointers[operand]) + stride * size_of(dtype);
      }
    }
  }

  /// The start of the row `ahead` of this one, in each operand that is used where it lies.
  void prefetch_row(const Pointers& pointers, const Tiling::Tiles& tiles, std::int64_t ahead, std::int64_t columns,
                    std::uint32_t hints) const {
    constexpr std::int64_t kMostBytes = 2 << 10;
    for (int operand = hints != 0 ? tiling_.output_count() : 0; operand < tiling_.operand_count(); ++operand) {
      if (accesses_[operand].copy != nullptr) continue;
      const std::int64_t size = size_of(accesses_[operand].dtype);
      const auto* const row = static_cast<std::byte*>(pointers[operand]) + ahead * tiles[operand].row_stride * size;
      for (std::int64_t byte = 0; byte < std::min(columns * size, kMostBytes); byte += kAlignment) {
        __builtin_prefetch(row + byte);
      }
    }
  }

  void call_body(const Pointers& pointers, std::int64_t count, std::uint32_t hints) const {
    OperandSet streamed = 0;
    for (int output = 0; hints != 0 && output < tiling_.output_count(); ++output) {
      const bool aligned = reinterpret_cast<std::uintptr_t>(pointers[output]) % kAlignment == 0;
      if (aligned && accesses_[output].copy == nullptr) streamed |= OperandSet{1} << output;
    }
    body_.run(pointers.data(), count, streamed);
  }

  const Tiling& tiling_;
  const Accesses& accesses_;
  const Body& body_;
  std::array<Buffer, Tiling::kMaxOperands> buffers_;
  Scratch scratch_;
};

/// `tiling` has its operands, and is not yet simplified.
template <TileBody Body>
void run_tiles(Tiling& tiling, const Body& body) {
  tiling.simplify();
  Accesses accesses;
  std::int64_t buffered_bytes = 0;
  int gathered_inputs = 0;
  std::int32_t cost = body.cost();
  for (int operand = 0; operand < tiling.operand_count(); ++operand) {
    Access& access = accesses[operand] = {.dtype = body.dtype(operand), .copy = nullptr};
    if (tiling.dtype(operand) == access.dtype && tiling.is_dense(operand)) continue;
    access.copy = body.copy(operand);
    buffered_bytes = std::max(buffered_bytes, size_of(access.dtype));
    const bool is_input = operand >= tiling.output_count();
    if (is_input && tiling.is_broadcast(operand)) continue;
    if (is_input) ++gathered_inputs;
    ++cost;
  }
  tiling.cut(buffered_bytes, gathered_inputs, work_per_element(cost, body.compute_dtype));

  share_tiles(tiling, [&](std::int64_t begin, std::int64_t end, std::uint32_t hints) {
    TileRunner runner(tiling, accesses, body);
    tiling.for_each_tile(begin, end, [&](const Tiling::Tiles& tiles, std::int64_t rows, std::int64_t columns) {
      runner.run(tiles, rows, columns, hints);
    });
  });
}

}  // namespace opdock::core
