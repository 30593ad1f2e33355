#include "loop/strip_program.hpp"

#include <algorithm>

#include "support/messages.hpp"

namespace opdock::core {
namespace {

using Bases = std::array<std::byte*, StripProgram::Place::kNumbers + 1>;

[[gnu::always_inline]] inline void execute(const StripProgram::Instruction& next, const Bases& bases,
                                           std::int64_t count, OperandSet streamed) {
  const auto address = [&](StripProgram::Place place) { return bases[place.base] + place.offset; };
  const std::uint32_t hints = (streamed & next.may_stream) != 0 ? OPDOCK_HINT_STREAM : 0;
  if (next.block == nullptr) {
    next.tile.gather(next.copy, address(next.inputs[0]), next.from, address(next.output), next.to, count, hints);
    return;
  }
  std::array<const void*, OPDOCK_MAX_OPERANDS> inputs;
  // Places that it does not use are those of operand 0, and two loads cost less than a loop.
  inputs[0] = address(next.inputs[0]);
  inputs[1] = address(next.inputs[1]);
  for (int input = 2; input < next.input_count; ++input) inputs[input] = address(next.inputs[input]);
  const OpdockStatus status =
      guard([&] { return next.block(inputs.data(), address(next.output), count, next.args, hints); });
  if (status != OPDOCK_OK) check(blame(next.op->name, status));
}

/// The processor's own prefetcher rests while a strip is computed. So before each instruction this asks for a share of
/// the next strip: all at once, the requests would wait for each other.
[[gnu::noinline]] void run_far_strip(const StripProgram& program, const Bases& bases, std::int64_t count,
                                     OperandSet streamed) {
  constexpr std::int64_t kLine = kAlignment;
  const std::int64_t lines = divide_up(program.strip * size_of(program.compute_dtype), kLine);
  const std::int64_t share = divide_up(lines, std::ssize(program.instructions)) * kLine;
  std::int64_t begin = 0;
  for (const StripProgram::Instruction& next : program.instructions) {
    for (int operand = 0; begin < lines * kLine && operand < std::ssize(program.operands); ++operand) {
      if ((streamed >> operand & 1) != 0) continue;
      const std::int64_t strip_bytes = program.strip * size_of(program.dtype(operand));
      for (std::int64_t byte = begin; byte < std::min(begin + share, strip_bytes); byte += kLine) {
        __builtin_prefetch(bases[operand] + strip_bytes + byte);
      }
    }
    begin += share;
    execute(next, bases, count, streamed);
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
      bases[operand] = static_cast<std::byte*>(pointers[operand]);
      if (start != 0) bases[operand] += start * size_of(operands[operand].dtype);
    }
    const std::int64_t length = std::min(strip, count - start);
    if (is_far && count > strip) {
      run_far_strip(*this, bases, length, streamed);
    } else {
      for (const Instruction& next : instructions) execute(next, bases, length, streamed);
    }
  }
}

}  // namespace opdock::core
