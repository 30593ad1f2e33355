#include "loop/loop.hpp"

#include <array>
#include <opdock/op.hpp>

#include "loop/tile_runner.hpp"
#include "loop/tiling.hpp"
#include "table/registry.hpp"
#include "table/routes.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

/// One op's block, as a body for run_tiles.
struct OneBlock {
  static constexpr bool kIsLong = false;

  std::int32_t cost() const { return op.def.cost; }
  DType dtype(int operand) const { return dtypes[operand]; }
  OpdockTileCopyFn copy(int operand) const { return tile_copy_to(operand == 0 ? output_dtype : dtypes[operand]); }
  void run(void* const* operands, std::int64_t count, OperandSet streamed) const {
    check(block(operands + 1, operands[0], count, args, streamed != 0 ? OPDOCK_HINT_STREAM : 0));
  }

  const OpdockOp& op;
  OpdockBlockFn block;
  const OpdockValue* args;
  DType compute_dtype;
  DType output_dtype;
  std::array<DType, OPDOCK_MAX_OPERANDS + 1> dtypes;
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
    fail<PluginError>("no kernel copies ", dtype, " on cpu", Registry::Access()->plugins().describe_refusals());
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
  OneBlock body{op, block, args, dtype, output.dtype(), {op.result_dtype(dtype)}};
  for_each_bit(op.tensor_args, [&](int index) {
    body.dtypes[tiling.operand_count()] = (op.condition_args >> index & 1) != 0 ? DType::boolean : dtype;
    tiling.add_input(args[index]);
  });
  run_tiles(tiling, body);
}

}  // namespace opdock::core
