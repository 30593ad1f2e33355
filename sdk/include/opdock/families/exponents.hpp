// The range of a CPU tensor's exponents, by which a kernel can tell whether a short cut changes its result.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>
#include <opdock/ops/copies.hpp>
#include <opdock/parallel.hpp>
#include <opdock/tensor.hpp>
#include <span>
#include <utility>

namespace opdock {

/// Biased, as float32 and bfloat16 store them: 0 for zero and subnormal numbers, and kNotFinite for infinities and NaN.
struct Exponents {
  static constexpr int kOfOne = 127;
  static constexpr int kNotFinite = 255;

  int least = kNotFinite;
  int least_of_nonzero = kNotFinite;
  int greatest = 0;

  bool are_finite() const { return greatest < kNotFinite; }

  void add(const Exponents& other) {
    least = std::min(least, other.least);
    least_of_nonzero = std::min(least_of_nonzero, other.least_of_nonzero);
    greatest = std::max(greatest, other.greatest);
  }
};

namespace detail {

template <class Bits>
[[gnu::always_inline]] inline Exponents scan_bits(const void* numbers, std::int64_t count) {
  Bits least = std::numeric_limits<Bits>::max();
  Bits least_less_one = least;
  Bits greatest = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    // Doubling drops the sign, and taking one away makes zero the largest.
    const auto size = static_cast<Bits>(static_cast<const Bits*>(numbers)[index] * 2);
    const auto less_one = static_cast<Bits>(size - 1);
    least = size < least ? size : least;
    least_less_one = less_one < least_less_one ? less_one : least_less_one;
    greatest = size > greatest ? size : greatest;
  }
  const auto exponent = [](std::uint64_t size) {
    return std::min(static_cast<int>(size >> (8 * sizeof(Bits) - 8)), Exponents::kNotFinite);
  };
  return {exponent(least), exponent(least_less_one + std::uint64_t{1}), exponent(greatest)};
}

// A source that is compiled for no particular instruction set gets the widest vectors here all the same.
#if defined(__x86_64__) && !defined(__AVX2__)
[[gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]]
#endif
static inline Exponents scan_exponents(const void* numbers, std::int64_t count, DType dtype) {
  return dtype == DType::bfloat16 ? scan_bits<std::uint16_t>(numbers, count) : scan_bits<std::uint32_t>(numbers, count);
}

/// A tensor's elements as runs of adjacent ones, in no particular order. Broadcast ones come once.
class AdjacentRuns {
 public:
  explicit AdjacentRuns(const Tensor& tensor) {
    for (int dim = 0; dim < tensor.ndim(); ++dim) {
      if (tensor.size(dim) > 1 && tensor.stride(dim) != 0) outer_[rank_++] = {tensor.stride(dim), tensor.size(dim)};
    }
    for (const Dim& dim : std::span(outer_).first(rank_)) elements_ *= dim.size;
    while (true) {
      Dim* const next = std::ranges::find(outer_.data(), outer_.data() + rank_, length_, &Dim::stride);
      if (next == outer_.data() + rank_) break;
      length_ *= next->size;
      *next = outer_[--rank_];
    }
  }

  std::int64_t elements() const { return elements_; }
  std::int64_t length() const { return length_; }

  std::int64_t offset_of(std::int64_t element) const {
    std::int64_t offset = element % length_;
    std::int64_t run = element / length_;
    for (const auto& [stride, size] : std::span(outer_).first(rank_)) {
      offset += std::exchange(run, run / size) % size * stride;
    }
    return offset;
  }

 private:
  struct Dim {
    std::int64_t stride, size;
  };

  std::array<Dim, OPDOCK_MAX_RANK> outer_;
  std::size_t rank_ = 0;
  std::int64_t elements_ = 1;
  std::int64_t length_ = 1;
};

}  // namespace detail

/// Of a float32 or bfloat16 tensor of any strides. One that is undefined counts as empty.
inline Exponents exponents_of(const Tensor& tensor) {
  constexpr std::int64_t kBytesPerThread = 128 << 10;
  constexpr std::int64_t kShortestRun = 32;  // Shorter ones are quicker copied together first.
  Exponents all;
  if (!tensor.defined() || tensor.numel() == 0) return all;
  const detail::AdjacentRuns runs(tensor);
  if (runs.length() < std::min(kShortestRun, runs.elements()) && runs.elements() == tensor.numel()) {
    return exponents_of(contiguous(tensor));
  }
  const std::int64_t size = size_of(tensor.dtype());
  const auto* const bytes = static_cast<const std::byte*>(tensor.raw_data());
  std::mutex mutex;
  parallel_for(runs.elements(), kBytesPerThread / size, [&](std::int64_t next, std::int64_t end) {
    Exponents mine;
    for (std::int64_t count = 0; next < end; next += count) {
      count = std::min(runs.length() - (next % runs.length()), end - next);
      mine.add(detail::scan_exponents(bytes + (runs.offset_of(next) * size), count, tensor.dtype()));
    }
    const std::scoped_lock lock(mutex);
    all.add(mine);
  });
  return all;
}

}  // namespace opdock
