// Which threads of a block work together. Any C++ compiler takes this file.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <opdock/gpu/basics.hpp>

namespace opdock::gpu {

/// Divides a block into equal teams. A team is part of a warp, a warp, or up to the whole block.
class Team {
 public:
  Team() = default;
  /// Both are powers of two, and a block has at least `size * spacing` threads. Members are `spacing` threads apart, so
  /// that many teams lie side by side, as suits the columns of a matrix.
  OPDOCK_ANYWHERE constexpr explicit Team(int size, int spacing = 1)
      : size_bits_(bits_of(size)), spacing_bits_(bits_of(spacing)) {}

  /// At least `members`, unless a block of `threads` could then not read `narrowest` of the `columns` at once.
  static Team fitting(std::int64_t members, std::int64_t columns, int narrowest, int threads) {
    const auto power_of_two = [](std::int64_t least, int most) {
      return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(least, most))));
    };
    const int size = power_of_two(members, threads / power_of_two(columns, narrowest));
    return Team(size, power_of_two(columns, threads / size));
  }

  OPDOCK_ANYWHERE constexpr int size() const { return 1 << size_bits_; }
  OPDOCK_ANYWHERE constexpr int size_bits() const { return size_bits_; }
  OPDOCK_ANYWHERE constexpr int spacing() const { return 1 << spacing_bits_; }
  /// The threads that teams side by side take up.
  OPDOCK_ANYWHERE constexpr int span() const { return spacing() << size_bits_; }

  /// A thread's place in its team.
  OPDOCK_GPU int member(Thread thread) const { return thread.index >> spacing_bits_ & (size() - 1); }
  /// Its team's place in the block.
  OPDOCK_GPU int number(Thread thread) const {
    return (thread.index & -span()) >> size_bits_ | (thread.index & (spacing() - 1));
  }

 private:
  OPDOCK_ANYWHERE static constexpr int bits_of(int power_of_two) {
    int bits = 0;
    while (power_of_two >> bits > 1) ++bits;
    return bits;
  }

  int size_bits_;
  int spacing_bits_;
};

}  // namespace opdock::gpu
