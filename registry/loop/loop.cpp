#include "loop/loop.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <opdock/op.hpp>
#include <opdock/parallel.hpp>

#include "loop/tiling.hpp"
#include "memory/pool.hpp"
#include "table/registry.hpp"
#include "table/routes.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

/// Calls `walk(begin, end, hints)` on ranges of tiles, from as many threads as pay.
template <class Walk>
void share_tiles(const Tiling& tiling, const Walk& walk) {
  const std::uint32_t hints = tiling.hints();
  parallel_for(tiling.tile_count(), tiling.tiles_per_thread(), [&](std::int64_t begin, std::int64_t end) {
    walk(begin, end, hints);
    if (hints != 0) std::atomic_thread_fence(std::memory_order_seq_cst);
  });
}

/// How a block reaches one operand.
struct Access {
  DType dtype;            ///< in which the block has it
  OpdockTileCopyFn copy;  ///< to or from a buffer; null if the block uses the operand's own memory
};
using Accesses = std::array<Access, Tiling::kMaxOperands>;

/// One thread's buffers, and the running of a block over one tile after another.
class TileRunner {
 public:
  TileRunner(const Tiling& tiling, const Accesses& accesses, OpdockBlockFn block, const OpdockValue* args)
      : tiling_(tiling), accesses_(accesses), block_(block), args_(args), scratch_(lay_out_buffers()) {}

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
        if (operand > 0) fill(operand, tiles[operand], rows, columns);
      }
    }
    const OpdockTileCopyFn write_back = accesses_[0].copy;
    const std::uint32_t block_hints = write_back == nullptr ? hints : 0;
    if (adjacent || rows == 1) {
      call_block(pointers, rows * columns, block_hints);
    } else {
      call_block_by_row(pointers, tiles, rows, columns, block_hints);
    }
    if (write_back != nullptr) {
      const OpdockTile results = buffer(0, columns);
      write_back(&results, tiles.data(), rows, columns, hints);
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

  void call_block_by_row(Pointers& pointers, const Tiling::Tiles& tiles, std::int64_t rows, std::int64_t columns,
                         std::uint32_t hints) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      call_block(pointers, columns, hints);
      for (int operand = 0; operand < tiling_.operand_count(); ++operand) {
        const auto [dtype, copy] = accesses_[operand];
        const std::int64_t stride = copy == nullptr ? tiles[operand].row_stride : columns;
        pointers[operand] = static_cast<std::byte*>(pointers[operand]) + stride * size_of(dtype);
      }
    }
  }

  void call_block(const Pointers& pointers, std::int64_t count, std::uint32_t hints) const {
    const bool aligned = reinterpret_cast<std::uintptr_t>(pointers[0]) % kAlignment == 0;
    check(block_(&pointers[1], pointers[0], count, args_, aligned ? hints : 0));
  }

  const Tiling& tiling_;
  const Accesses& accesses_;
  OpdockBlockFn block_;
  const OpdockValue* args_;
  std::array<Buffer, Tiling::kMaxOperands> buffers_;
  Scratch scratch_;
};

/// Whether a copy needs no tiling.
bool is_one_short_run(const Tensor& target, const OpdockValue& source) {
  if (wants_threads(target.numel(), work_per_element(1, target.dtype()))) return false;
  if (source.kind != OPDOCK_VALUE_TENSOR) return has_no_gaps(target);
  const auto& tensor = read<Tensor>(source);
  return target.is_contiguous() && tensor.is_contiguous() && tensor.numel() == target.numel();
}

}  // namespace

OpdockTileCopyFn tile_copy_to(DType dtype) {
  static constinit Op copy_op(kCopyOp);
  const Route& route = route_for(*copy_op.handle(), kCpu, dtype);
  if (route.candidates.empty() || route.candidates.front().dtype != dtype) {
    fail<PluginError>("no kernel copies ", dtype, " on cpu", Registry::Access()->describe_refusals());
  }
  return route.candidates.front().kernel->copy;
}

void run_copy(const Tensor& target, const OpdockValue& source) {
  if (target.numel() == 0) return;
  const OpdockTileCopyFn copy = tile_copy_to(target.dtype());
  if (is_one_short_run(target, source)) {
    const OpdockTile from = as_run(source);
    const OpdockTile to = as_run(Value(target));
    copy(&from, &to, 1, target.numel(), 0);
    return;
  }
  Tiling tiling(target);
  tiling.add_input(source);
  tiling.simplify();
  const bool plain = source.kind != OPDOCK_VALUE_TENSOR || (tiling.is_dense(0) && tiling.is_dense(1));
  tiling.cut(0, 0, work_per_element(plain ? 1 : 2, target.dtype()));
  share_tiles(tiling, [&](std::int64_t begin, std::int64_t end, std::uint32_t hints) {
    tiling.for_each_tile(begin, end, [&](const Tiling::Tiles& tiles, std::int64_t rows, std::int64_t columns) {
      copy(&tiles[1], tiles.data(), rows, columns, hints);
    });
  });
}

void run_blocks(const OpdockOp& op, OpdockBlockFn block, DType dtype, const OpdockValue* args, const Tensor& output) {
  Tiling tiling(output);
  Accesses accesses;
  accesses[0].dtype = op.result_dtype(dtype);
  for_each_bit(op.tensor_args, [&](int index) {
    accesses[tiling.operand_count()].dtype = (op.condition_args >> index & 1) != 0 ? DType::boolean : dtype;
    tiling.add_input(args[index]);
  });
  tiling.simplify();

  std::int64_t buffered_bytes = 0;
  int gathered_inputs = 0;
  std::int32_t cost = op.def.cost;
  for (int operand = 0; operand < tiling.operand_count(); ++operand) {
    Access& access = accesses[operand];
    access.copy = nullptr;
    if (tiling.dtype(operand) == access.dtype && tiling.is_dense(operand)) continue;
    access.copy = tile_copy_to(operand == 0 ? output.dtype() : access.dtype);
    buffered_bytes = std::max(buffered_bytes, size_of(access.dtype));
    if (operand > 0 && tiling.is_broadcast(operand)) continue;
    if (operand > 0) ++gathered_inputs;
    ++cost;
  }
  tiling.cut(buffered_bytes, gathered_inputs, work_per_element(cost, dtype));

  share_tiles(tiling, [&](std::int64_t begin, std::int64_t end, std::uint32_t hints) {
    TileRunner runner(tiling, accesses, block, args);
    tiling.for_each_tile(begin, end, [&](const Tiling::Tiles& tiles, std::int64_t rows, std::int64_t columns) {
      runner.run(tiles, rows, columns, hints);
    });
  });
}

}  // namespace opdock::core
