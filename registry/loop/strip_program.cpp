#include "loop/strip_program.hpp"

#include <algorithm>

#include "support/messages.hpp"

namespace opdock::core {
namespace {

using Bases = std::array<std::byte*, StripProgram::Place::kNumbers + 1>;

/// The processor's own prefetcher rests while a strip is computed.
constexpr std::int64_t kPrefetchBytes = 4 << 10;

[[gnu::always_inline]] inline void run_strip(std::span<const StripProgram::Instruction> instructions,
                                             const Bases& bases, std::int64_t count, OperandSet streamed) {
  const auto address = [&](StripProgram::Place place) { return bases[place.base] + place.offset; };
  for (const StripProgram::Instruction& next : instructions) {
    const std::uint32_t hints = (streamed & next.may_stream) != 0 ? OPDOCK_HINT_STREAM : 0;
    if (next.block == nullptr) {
      const std::int64_t columns = next.rows.count == 1 ? count : count / next.rows.count;
      const OpdockTile from{address(next.inputs[0]), next.rows.stride, next.rows.column_stride, to_c(next.from)};
      const OpdockTile to{address(next.output), columns, 1, to_c(next.to)};
      next.copy(&from, &to, next.rows.count, columns, hints);
      continue;
    }
    std::array<const void*, OPDOCK_MAX_OPERANDS> inputs;
    inputs[0] = address(next.inputs[0]);
    for (int input = 1; input < next.input_count; ++input) inputs[input] = address(next.inputs[input]);
    const OpdockStatus status = next.block(inputs.data(), address(next.output), count, next.args, hints);
    if (status != OPDOCK_OK) check(blame(next.op->name, status));
  }
}

}  // namespace

void StripProgram::run(std::span<const Tensor> tensors) const {
  if (is_one_run) {
    std::array<void*, Tiling::kMaxOperands> pointers;
    std::ranges::transform(tensors, pointers.begin(), [](const Tensor& tensor) { return tensor.raw_data(); });
    run(pointers.data(), tensors[0].numel(), 0);
    return;
  }
  Tiling tiling(tensors[0]);
  for (const Tensor& output : tensors.subspan(1, output_count - 1)) tiling.add_output(output);
  for (const Tensor& input : tensors.subspan(output_count)) tiling.add_input(Value(input));
  run_tiles(tiling, *this);
}

void StripProgram::run(void* const* pointers, std::int64_t count, OperandSet streamed) const {
  const Scratch temporaries(temporary_bytes);
  Bases bases;
  bases[Place::kTemporaries] = temporaries.data();
  bases[Place::kNumbers] = static_cast<std::byte*>(numbers.raw_data());
  for (std::int64_t start = 0; start < count; start += strip) {
    for (std::size_t operand = 0; operand < operands.size(); ++operand) {
      const std::int64_t size = size_of(operands[operand].dtype);
      bases[operand] = static_cast<std::byte*>(pointers[operand]) + start * size;
      if (!is_far || count <= strip || (streamed >> operand & 1) != 0) continue;
      for (std::int64_t byte = 0; byte < strip * size; byte += kAlignment) {
        __builtin_prefetch(bases[operand] + kPrefetchBytes + byte);
      }
    }
    run_strip(instructions, bases, std::min(strip, count - start), streamed);
  }
}

}  // namespace opdock::core
