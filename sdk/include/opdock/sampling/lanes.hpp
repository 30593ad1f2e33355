// Random bits one element at a time, for GPU kernels and scalar code. They suit sampling/distributions.hpp.
#pragma once

#include <opdock/philox.h>

#include <cstdint>
#include <opdock/formula/lane.hpp>
#include <opdock/sampling/distributions.hpp>

namespace opdock::formula {

OPDOCK_LANEWISE Lane<float> to_real(Lane<std::int32_t> bits) { return static_cast<float>(bits.raw); }
OPDOCK_LANEWISE Lane<double> to_real(Lane<std::int64_t> bits) { return static_cast<double>(bits.raw); }
OPDOCK_LANEWISE Lane<std::int64_t> high_half(Lane<std::int64_t> bits) {
  return static_cast<std::uint64_t>(bits.raw) >> 32;
}
OPDOCK_LANEWISE Lane<std::int64_t> low_product(Lane<std::int64_t> a, Lane<std::int64_t> b) {
  return std::uint64_t{static_cast<std::uint32_t>(a.raw)} * static_cast<std::uint32_t>(b.raw);
}

}  // namespace opdock::formula

namespace opdock::sampling {

/// One block of a stream, as four draws of int32 or two of int64.
template <class Bits>
class Block {
 public:
  static constexpr int kDraws = 16 / sizeof(Bits);

  OPDOCK_LANEWISE Block(OpdockRandomState state, std::uint64_t number) { opdock_philox(state, number, words_); }

  /// On a GPU it stays in registers only if `draw` is known once loops are unrolled.
  OPDOCK_LANEWISE formula::Lane<Bits> operator[](int draw) const {
    if constexpr (kDraws == 4) {
      return words_[draw];
    } else {
      return std::uint64_t{words_[(2 * draw) + 1]} << 32 | words_[2 * draw];
    }
  }

 private:
  std::uint32_t words_[4];
};

/// Draw number `index` of the stream `state`. Neighbouring draws are cheaper from one Block.
template <class Bits>
OPDOCK_LANEWISE formula::Lane<Bits> draw_at(OpdockRandomState state, std::uint64_t index) {
  const Block<Bits> block(state, index / Block<Bits>::kDraws);
  formula::Lane<Bits> bits = block[0];
  for (unsigned draw = 1; draw < Block<Bits>::kDraws; ++draw) {
    if (draw == index % Block<Bits>::kDraws) bits = block[static_cast<int>(draw)];
  }
  return bits;
}

}  // namespace opdock::sampling
