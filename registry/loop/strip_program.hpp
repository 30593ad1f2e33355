// Several blocks and conversions as one body for the loop. All of them run over a short strip of elements before any
// goes on to the next, so what they hand each other stays in the first-level cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "loop/tile_runner.hpp"
#include "loop/whole_tile.hpp"
#include "table/op.hpp"

namespace opdock::core {

struct StripProgram {
  /// Where one strip of a value lies.
  struct Place {
    static constexpr int kTemporaries = Tiling::kMaxOperands;
    static constexpr int kNumbers = kTemporaries + 1;

    std::int32_t base;  ///< an operand, or one of those two
    std::int32_t offset;
  };

  struct Instruction {
    OpdockBlockFn block;    ///< null for a copy
    OpdockTileCopyFn copy;  ///< from the one input, which is a `from`, to a `to`
    DType from;
    DType to;
    const OpdockOp* op;
    const OpdockValue* args;
    OperandSet may_stream;  ///< its output, if that is an operand that no later instruction reads
    int input_count;
    Place output;
    std::array<Place, OPDOCK_MAX_OPERANDS> inputs;
    WholeTile tile;  ///< how a copy reads: as one run, unless it gathers an operand that is all in one strip
  };

  /// `tensors` has the outputs, which are of one shape, and then the inputs. A block's error names its op.
  void run(std::span<const Tensor> tensors) const;

  static constexpr bool kIsLong = true;
  std::int32_t cost() const { return total_cost; }
  DType dtype(int operand) const { return operands[operand].dtype; }
  OpdockTileCopyFn copy(int operand) const { return operands[operand].copy; }
  void run(void* const* pointers, std::int64_t count, OperandSet streamed) const;

  std::vector<Access> operands;  ///< each in its own dtype
  int output_count = 0;
  std::vector<Instruction> instructions;
  std::int64_t strip = 0;
  std::size_t temporary_bytes = 0;
  Tensor numbers;  ///< a strip of each
  std::int32_t total_cost = 0;
  DType compute_dtype = DType::uint8;
  bool is_one_run = false;  ///< it needs no tiling, and takes the operands' own addresses
  bool is_far = false;      ///< the operands are too large to be found in the nearer caches
};

}  // namespace opdock::core
