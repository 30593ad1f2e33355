// Scratch for the ordering kernels.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/tensor.hpp>
#include <utility>

#include "work.hpp"

namespace opdock::cpu {

/// How many elements past its size a Buffer holds, so that loops need not treat the last vectors apart.
inline constexpr std::int64_t kSlack = 64;

/// Elements that are not set. A few are kept in place, and more in the core's cached memory.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::int64_t size) { grow(size, 0); }
  Buffer() : Buffer(0) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  T* data() const { return data_; }
  T& operator[](std::int64_t index) const { return data_[index]; }

  /// Makes room for `size` elements, and keeps the first `kept`.
  void grow(std::int64_t size, std::int64_t kept) {
    if (size + kSlack > capacity_) move_out(size + kept / 2 + kSlack, kept);
  }

 private:
  static constexpr std::int64_t kInPlace = 4096 / sizeof(T) + kSlack;

  [[gnu::noinline]] void move_out(std::int64_t capacity, std::int64_t kept) {
    Tensor larger = Tensor::allocate({capacity * std::int64_t{sizeof(T)}}, DType::uint8);
    T* const moved = static_cast<T*>(larger.raw_data());
    std::copy_n(std::exchange(data_, moved), kept, moved);
    capacity_ = capacity;
    memory_ = std::move(larger);
  }

  alignas(kCacheLineBytes) std::array<T, kInPlace> in_place_;
  T* data_ = in_place_.data();
  std::int64_t capacity_ = kInPlace;
  Tensor memory_;
};

}  // namespace opdock::cpu
