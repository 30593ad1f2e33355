// What block functions share, so that each compiles to one short loop: the tail, and costly formulas on half types.
#pragma once

#include <opdock/plugin.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/formula/block_steps.hpp>

namespace opdock::formula::inline OPDOCK_ISA::blocks {

/// A block function and the arrays that it takes.
struct Layout {
  OpdockBlockFn block;
  std::int64_t step;  ///< elements; two registers at most
  std::int64_t result_size;
  int operand_count;
  std::array<std::uint8_t, OPDOCK_MAX_OPERANDS> operand_sizes;
};

inline constexpr std::int64_t kRegisterBytes = Vec<std::uint8_t>::kLanes;

/// The last elements of an operand, followed by copies of the first of them: those raise no error of their own, and
/// send the formula down no other path.
struct alignas(kRegisterBytes) PaddedStep {
  std::array<std::uint8_t, 2 * kRegisterBytes> bytes;

  template <class Word>
  void fill(const void* from, std::int64_t count) {
    constexpr std::int64_t kLanes = Vec<Word>::kLanes;
    const auto* const words = static_cast<const Word*>(from);
    const Vec<Word> first = hn::BroadcastLane<0>(load(words, 1).raw);
    for (const std::int64_t start : {std::int64_t{0}, kLanes}) {
      const Vec<Word> part = count > start ? load(words + start, std::min(count - start, kLanes), first) : first;
      store(reinterpret_cast<Word*>(bytes.data()) + start, part);
    }
  }
};

/// Runs the block on the whole steps and then on a padded one, so that the tail gets the same bits as the body.
/// `Word` is an unsigned integer as large as each operand but a condition, or as a part of a complex128.
template <class Word>
[[gnu::noinline]] OpdockStatus run_with_tail(const void* const* inputs, void* output, std::int64_t count,
                                             const OpdockValue* args, std::uint32_t hints, const Layout& layout) {
  const std::int64_t left = count & (layout.step - 1);
  const std::int64_t whole = count - left;
  std::array<PaddedStep, OPDOCK_MAX_OPERANDS> steps;
  std::array<const void*, OPDOCK_MAX_OPERANDS> padded;
  for (int operand = 0; operand < layout.operand_count; ++operand) {
    const void* const tail = static_cast<const std::byte*>(inputs[operand]) + whole * layout.operand_sizes[operand];
    if (layout.operand_sizes[operand] >= sizeof(Word)) {
      steps[operand].fill<Word>(tail, left * (layout.operand_sizes[operand] / sizeof(Word)));
    } else {
      steps[operand].fill<std::uint8_t>(tail, left);
    }
    padded[operand] = &steps[operand];
  }

  OpdockStatus status = whole > 0 ? layout.block(inputs, output, whole, args, hints) : OPDOCK_OK;
  PaddedStep results;
  if (status == OPDOCK_OK) status = layout.block(padded.data(), &results, layout.step, args, 0);
  if (status == OPDOCK_OK) {
    std::memcpy(static_cast<std::byte*>(output) + whole * layout.result_size, &results, left * layout.result_size);
  }
  return status;
}

/// Runs the float32 block `single` on whole `Steps` of a half type, through buffers that stay in the first cache.
template <class Half, class Steps>
[[gnu::noinline]] OpdockStatus run_in_float32(const void* const* inputs, void* output, std::int64_t count,
                                              const OpdockValue* args, std::uint32_t hints, const Layout& single) {
  using Wide = TwoRegisters<float>;
  constexpr std::int64_t kChunk = 512;
  constexpr std::int64_t kStep = Wide::V::kLanes;
  alignas(kRegisterBytes) std::array<std::array<float, kChunk>, OPDOCK_MAX_OPERANDS> buffers;
  std::array<const void*, OPDOCK_MAX_OPERANDS> widened;
  float* const results = buffers[0].data();
  for (std::int64_t start = 0; start < count; start += kChunk) {
    const std::int64_t length = std::min(kChunk, count - start);
    for (int operand = 0; operand < single.operand_count; ++operand) {
      const Half* const from = static_cast<const Half*>(inputs[operand]) + start;
      float* const to = buffers[operand].data();
      for (std::int64_t at = 0; at < length; at += kStep) Wide::write(to + at, Steps::read(from + at), false);
      widened[operand] = to;
    }
    const OpdockStatus status = single.block(widened.data(), results, length, args, 0);
    if (status != OPDOCK_OK) return status;
    Half* const to = static_cast<Half*>(output) + start;
    for (std::int64_t at = 0; at < length; at += kStep) {
      Steps::write(to + at, Wide::read(results + at), (hints & OPDOCK_HINT_STREAM) != 0);
    }
  }
  return OPDOCK_OK;
}

}  // namespace opdock::formula::inline OPDOCK_ISA::blocks
