// Random bits for SIMD kernels. As Vec<int32_t> or Vec<int64_t> they suit sampling/distributions.hpp.
#pragma once

#include <opdock/philox.h>

#include <array>
#include <cstdint>
#include <opdock/dims.hpp>
#include <opdock/formula/vec.hpp>
#include <opdock/sampling/distributions.hpp>

namespace opdock::formula::inline OPDOCK_ISA {

template <int N>
OPDOCK_LANEWISE Vec<std::uint32_t, N> opdock_high_product(Vec<std::uint32_t, N> words, std::uint32_t factor) {
  if constexpr (N == 2) {
    return {opdock_high_product(words.low, factor), opdock_high_product(words.high, factor)};
  } else {
    // Highway's MulHigh would move the factor's odd lanes too, and shuffle more.
    const auto lowered = [](Vec<std::uint64_t> pairs) { return math::from_bits<std::uint32_t>(pairs >> 32).raw; };
    const Vec<std::uint32_t> factors = factor;
    const auto odd = hn::MulEven(lowered(math::from_bits<std::uint64_t>(words)), factors.raw);
    return hn::OddEven(hn::BitCast(TagOf<std::uint32_t>(), odd), lowered(hn::MulEven(words.raw, factors.raw)));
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
  if constexpr (N == 2) {
    return {low_product(a.low, b.low), low_product(a.high, b.high)};
  } else {
    const auto product = hn::MulEven(math::from_bits<std::uint32_t>(a).raw, math::from_bits<std::uint32_t>(b).raw);
    return hn::BitCast(TagOf<std::int64_t>(), product);
  }
}

}  // namespace opdock::formula::inline OPDOCK_ISA

namespace opdock::sampling::inline OPDOCK_ISA {

/// `fill_blocks` makes this many side by side.
inline constexpr std::int64_t kBlocksAtOnce = formula::Vec<std::uint32_t, 2>::kLanes;

/// Writes `count` blocks of the stream `state` from number `first` on. Both are multiples of kBlocksAtOnce, so that the
/// blocks that are made together share the high half of their numbers.
[[gnu::noinline]] inline void fill_blocks(OpdockRandomState state, std::int64_t first, std::int64_t count, void* to) {
  namespace hn = hwy::HWY_NAMESPACE;
  using Words = formula::Vec<std::uint32_t, 2>;
  const formula::TagOf<std::uint32_t> tag;
  const Words places(hn::Iota(tag, 0), hn::Iota(tag, kBlocksAtOnce / 2));
  auto* next = static_cast<std::uint32_t*>(to);
  for (std::int64_t block = first; block < first + count; block += kBlocksAtOnce, next += 4 * kBlocksAtOnce) {
    std::array<Words, 4> words{places + block, block >> 32};
    opdock_philox_rounds(state, words.data());
    const auto& [w0, w1, w2, w3] = words;
    hn::StoreInterleaved4(w0.low.raw, w1.low.raw, w2.low.raw, w3.low.raw, tag, next);
    hn::StoreInterleaved4(w0.high.raw, w1.high.raw, w2.high.raw, w3.high.raw, tag, next + (2 * kBlocksAtOnce));
  }
}

/// Room for up to `Capacity` neighbouring draws of int32 or int64.
template <class Bits, std::int64_t Capacity>
class Draws {
 public:
  /// Makes `count` from number `first` on. Up to four whole vectors may be read from any of them.
  const Bits* make(OpdockRandomState state, std::int64_t first, std::int64_t count) {
    const std::int64_t skipped = first % kAtOnce;
    fill_blocks(state, first / kAtOnce * kBlocksAtOnce, divide_up(skipped + count, kAtOnce) * kBlocksAtOnce,
                room_.data());
    return room_.data() + skipped;
  }

 private:
  static constexpr std::int64_t kAtOnce = kBlocksAtOnce * 16 / sizeof(Bits);
  alignas(64) std::array<Bits, Capacity + (2 * kAtOnce)> room_;
};

}  // namespace opdock::sampling::inline OPDOCK_ISA
