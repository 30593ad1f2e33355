// How the threads of a block and of a warp work together. All of them must reach the same call: `line` tells which.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/gpu/target.hpp>

namespace opdock::gpu {
namespace detail {

template <class T, class Move>
OPDOCK_GPU T word_by_word(T value, Move move) {
  std::array<std::uint32_t, (sizeof(T) + 3) / 4> words{};
  __builtin_memcpy(words.data(), &value, sizeof(T));
  OPDOCK_UNROLL
  for (std::uint32_t& word : words) word = move(word);
  __builtin_memcpy(static_cast<void*>(&value), words.data(), sizeof(T));
  return value;
}

}  // namespace detail

/// Waits for the whole block, and shows it this thread's writes.
OPDOCK_GPU void sync_block(int line = __builtin_LINE()) { target::sync_block(line); }
/// Likewise for the warp.
OPDOCK_GPU void sync_warp(int line = __builtin_LINE()) { target::sync_warp(line); }

/// The `value` of another lane of the warp.
template <class T>
OPDOCK_GPU T shuffle(T value, int lane, int line = __builtin_LINE()) {
  return detail::word_by_word(value, [=](std::uint32_t word) { return target::shuffle(word, lane, line); });
}
/// `mask` is below the warp's size.
template <class T>
OPDOCK_GPU T shuffle_xor(T value, int mask, int line = __builtin_LINE()) {
  return detail::word_by_word(value, [=](std::uint32_t word) { return target::shuffle_xor(word, mask, line); });
}
/// That of the lane `by` lower, or this lane's own if there is none. `by` is below the warp's size.
template <class T>
OPDOCK_GPU T shuffle_up(T value, int by, int line = __builtin_LINE()) {
  return detail::word_by_word(value, [=](std::uint32_t word) { return target::shuffle_up(word, by, line); });
}
/// Likewise the lane `by` higher.
template <class T>
OPDOCK_GPU T shuffle_down(T value, int by, int line = __builtin_LINE()) {
  return detail::word_by_word(value, [=](std::uint32_t word) { return target::shuffle_down(word, by, line); });
}

/// Bit `n` is the vote of lane `n`.
OPDOCK_GPU std::uint64_t ballot(bool vote, int line = __builtin_LINE()) { return target::ballot(vote, line); }

/// 32 or 64. It is no constant expression, but a GPU's compiler folds it.
using target::count_ones;
using target::warp_size;
/// Other blocks see this thread's earlier writes before its later ones.
using target::fence;

}  // namespace opdock::gpu
