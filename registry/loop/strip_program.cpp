#include "loop/strip_program.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/messages.hpp"

namespace opdock::core {
namespace {

using Bases = std::array<std::byte*, StripProgram::Place::kNumbers + 1>;

std::int64_t knob(const char* n, int d) { return getenv(n) ? atoi(getenv(n)) : d; }
const std::int64_t kStripBytes = knob("STRIP", 1024);
const std::int64_t kAhead = knob("AHEAD", 0);

[[gnu::always_inline]] inline void run_strip(std::span<const StripProgram::Instruction> instructions,
                                             const Bases& bases, std::int64_t count, OperandSet streamed) {
  const auto address = [&](StripProgram::Place place) { return bases[place.base] + place.offset; };
  for (const StripProgram::Instruction& next : instructions) {
    const std::uint32_t hints = (streamed & next.may_stream) != 0 ? OPDOCK_HINT_STREAM : 0;
    if (next.block == nullptr) {
      const OpdockTile from{address(next.inputs[0]), 0, 1, to_c(next.from)};
      const OpdockTile to{address(next.output), 0, 1, to_c(next.to)};
      next.copy(&from, &to, 1, count, hints);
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

std::int64_t StripProgram::strip_for(DType dtype) { return kStripBytes / size_of(dtype); }

void StripProgram::run(std::span<const Tensor> tensors) const {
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
      bases[operand] = static_cast<std::byte*>(pointers[operand]) + start * size_of(operands[operand].dtype);
      if (kAhead != 0 && (streamed >> operand & 1) == 0 && count > strip) {
        for (std::int64_t at = 0; at < strip * size_of(operands[operand].dtype); at += 64) __builtin_prefetch(bases[operand] + kAhead + at);
      }
    }
    run_strip(instructions, bases, std::min(strip, count - start), streamed);
  }
}

}  // namespace opdock::core
