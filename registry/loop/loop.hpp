// The one CPU loop: broadcasting, strides, conversion and threads around block and tile-copy functions.
#pragma once

#include <opdock/plugin.h>

#include <opdock/value.hpp>

#include "table/op.hpp"

namespace opdock::core {

/// The CPU's kernel of `copy_` for targets of `dtype`.
OpdockTileCopyFn tile_copy_to(DType dtype);

/// `source` is a number, or a tensor that broadcasts to `target` and does not overlap it.
void run_copy(const Tensor& target, const OpdockValue& source);

/// Runs `block`, which computes `op` in `dtype`. `output` may be the same view as an operand, but not overlap it
/// otherwise.
void run_blocks(const OpdockOp& op, OpdockBlockFn block, DType dtype, const OpdockValue* args, const Tensor& output);

}  // namespace opdock::core
