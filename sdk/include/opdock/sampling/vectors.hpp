// Random bits for SIMD kernels. As Vec<int32_t> or Vec<int64_t> they suit sampling/distributions.hpp.
#pragma once

#include <opdock/philox.h>

#include <array>
#include <cstdint>
#include <opdock/formula/vec.hpp>
#include <opdock/sampling/distributions.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA {

template <int N>
OPDOCK_LANEWISE Vec<std::uint64_t, N> opdock_low_product(Vec<std::uint64_t, N> a,
                                                         std::type_identity_t<Vec<std::uint64_t, N>> b) {
  if constexpr (N == 2) {
    return {opdock_low_product(a.low, b.low), opdock_low_product(a.high, b.high)};
  } else {
    return hn::MulEven(math::from_bits<std::uint32_t>(a).raw, math::from_bits<std::uint32_t>(b).raw);
  }
}

template <class Bits, int N>
OPDOCK_LANEWISE Vec<hwy::MakeFloat<Bits>, N> to_real(Vec<Bits, N> bits) {
  if constexpr (N == 2) {
    return {to_real(bits.low), to_real(bits.high)};
  } else {
    return hn::ConvertTo(TagOf<hwy::MakeFloat<Bits>>(), bits.raw);
  }
}
template <int N>
OPDOCK_LANEWISE Vec<std::int64_t, N> high_half(Vec<std::int64_t, N> bits) {
  return math::from_bits<std::int64_t>(math::to_bits(bits) >> 32);
}
template <int N>
OPDOCK_LANEWISE Vec<std::int64_t, N> low_product(Vec<std::int64_t, N> a, Vec<std::int64_t, N> b) {
  return math::from_bits<std::int64_t>(opdock_low_product(math::to_bits(a), math::to_bits(b)));
}

}  // namespace opdock::formula::inline OPDOCK_ISA

namespace opdock::sampling::inline OPDOCK_ISA {

/// `fill_blocks` makes this many side by side.
inline constexpr std::int64_t kBlocksAtOnce = formula::Vec<std::uint64_t, 2>::kLanes;

/// Writes `count` blocks of the stream `state` from number `first` on, and further ones up to a multiple of
/// kBlocksAtOnce. A block is 16 bytes.
[[gnu::noinline]] inline void fill_blocks(OpdockRandomState state, std::int64_t first, std::int64_t count, void* to) {
  namespace hn = hwy::HWY_NAMESPACE;
  using Words = formula::Vec<std::uint64_t>;
  const auto joined = [](Words lower, Words upper) __attribute__((always_inline)) {
    const formula::TagOf<std::uint32_t> halves;
    return hn::BitCast(Words::Tag(),
                       hn::OddEven(hn::BitCast(halves, (upper << 32).raw), hn::BitCast(halves, lower.raw)));
  };
  const Words lower_numbers = Words(hn::Iota(Words::Tag(), 0)) + first;
  formula::Vec<std::uint64_t, 2> numbers(lower_numbers, lower_numbers + Words::kLanes);
  auto* next = static_cast<std::uint64_t*>(to);
  for (; count > 0; count -= kBlocksAtOnce, numbers += kBlocksAtOnce, next += 2 * kBlocksAtOnce) {
    std::array<formula::Vec<std::uint64_t, 2>, 4> words;
    opdock_philox_wide(state, numbers, words.data());
    hn::StoreInterleaved2(joined(words[0].low, words[1].low), joined(words[2].low, words[3].low), Words::Tag(), next);
    hn::StoreInterleaved2(joined(words[0].high, words[1].high), joined(words[2].high, words[3].high), Words::Tag(),
                          next + kBlocksAtOnce);
  }
}

/// Room for up to `Capacity` neighbouring draws of int32 or int64.
template <class Bits, std::int64_t Capacity>
class Draws {
 public:
  /// Makes `count` from number `first` on. Whole vectors may be read from any of them.
  const Bits* make(OpdockRandomState state, std::int64_t first, std::int64_t count) {
    const std::int64_t skipped = first % kPerBlock;
    fill_blocks(state, first / kPerBlock, (skipped + count + kPerBlock - 1) / kPerBlock, room_.data());
    return room_.data() + skipped;
  }

 private:
  static constexpr std::int64_t kPerBlock = 16 / sizeof(Bits);
  alignas(64) std::array<Bits, Capacity + (2 * kBlocksAtOnce * kPerBlock)> room_;
};

}  // namespace opdock::sampling::inline OPDOCK_ISA
