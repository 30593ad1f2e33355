// From a thread's number to offsets in strided tensors, with multiplications in place of divisions.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <opdock/gpu/layout.hpp>
#include <opdock/gpu/target.hpp>

namespace opdock::gpu {

/// Divides numbers that are not negative by one that the host knows.
class Divider {
 public:
  struct Result {
    std::int64_t quotient;
    std::int64_t remainder;
  };

  Divider() = default;
  /// The quotient is `n * ceil(2^(63 + shift) / divisor) >> (63 + shift)`. A divisor of 0 must never be used.
  explicit Divider(std::int64_t divisor) : divisor_(divisor) {
    const std::uint64_t positive = divisor > 0 ? divisor : 1;
    shift_ = 64 - std::countl_zero(positive - 1);
    factor_ = static_cast<std::uint64_t>(((__uint128_t{1} << (63 + shift_)) - 1) / positive) + 1;
    short_factor_ = static_cast<std::uint32_t>(((factor_ - 1) >> 32) + 1);
  }

  OPDOCK_ANYWHERE std::int64_t divisor() const { return divisor_; }

  OPDOCK_GPU Result divide(std::int64_t number) const {
    const std::uint64_t twice = 2 * static_cast<std::uint64_t>(number);
    const std::uint64_t scaled = twice >> 32 == 0
                                     ? target::high_product(static_cast<std::uint32_t>(twice), short_factor_)
                                     : target::high_product(twice, factor_);
    const auto quotient = static_cast<std::int64_t>(scaled >> shift_);
    return {quotient, number - quotient * divisor_};
  }

 private:
  std::int64_t divisor_;
  std::uint64_t factor_;
  std::uint32_t short_factor_;  ///< the same for numbers below 2^31
  int shift_;
};

/// A Layout as part of a kernel. A smaller `MaxRank` makes launches quicker.
template <std::size_t K, int MaxRank = OPDOCK_MAX_RANK>
class Offsets {
 public:
  Offsets() = default;
  explicit Offsets(const Layout<K>& layout) : rank_(layout.rank()) {
    if (rank_ > MaxRank) fail<PluginError>("a GPU kernel for ", MaxRank, " dimensions was given ", rank_);
    for (int dim = 0; dim < rank_; ++dim) {
      if (dim > 0) dims_[dim].size = Divider(layout[dim].size);
      for (std::size_t k = 0; k < K; ++k) dims_[dim].strides[k] = layout[dim].strides[k];
    }
  }

  OPDOCK_ANYWHERE int rank() const { return rank_; }

  /// How many elements into each tensor the layout's element `index` lies.
  OPDOCK_GPU std::array<std::int64_t, K> at(std::int64_t index) const {
    std::array<std::int64_t, K> offsets{};
    OPDOCK_NO_UNROLL
    for (int dim = rank_ - 1; dim >= 0; --dim) {
      const auto [rest, position] = dim > 0 ? dims_[dim].size.divide(index) : Divider::Result{0, index};
      OPDOCK_UNROLL
      for (std::size_t k = 0; k < K; ++k) offsets[k] += position * dims_[dim].strides[k];
      index = rest;
    }
    return offsets;
  }

 private:
  struct Dim {
    Divider size;
    std::int64_t strides[K];
  };

  int rank_;
  Dim dims_[MaxRank];
};

}  // namespace opdock::gpu
