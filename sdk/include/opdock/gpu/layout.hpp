// The dimensions that several tensors share, made as few as possible on the host.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <opdock/dims.hpp>
#include <utility>

namespace opdock::gpu {

/// A shape with the strides of `K` tensors. It has no dimension of size 1, and none that continues its neighbour in all
/// tensors, but the same elements in the same row-major order.
template <std::size_t K>
class Layout {
 public:
  using Strides = std::array<std::int64_t, K>;
  struct Dim {
    std::int64_t size;
    Strides strides;
  };

  /// A tensor with no strides stays on its first element.
  Layout(IntSpan shape, const std::array<IntSpan, K>& strides) {
    for (int dim = 0; dim < shape.rank(); ++dim) {
      Dim next{shape[dim], {}};
      for (std::size_t k = 0; k < K; ++k) next.strides[k] = strides[k].empty() ? 0 : strides[k][dim];
      append(next);
    }
  }

  /// Gives up the row-major order for that in which tensor `k` lies in memory.
  Layout& sort_by(std::size_t k) {
    for (int dim = 1; dim < rank_; ++dim) {
      for (int at = dim; at > 0 && std::abs(dims_[at - 1].strides[k]) < std::abs(dims_[at].strides[k]); --at) {
        std::swap(dims_[at - 1], dims_[at]);
      }
    }
    for (int dim = 0, count = std::exchange(rank_, 0); dim < count; ++dim) append(dims_[dim]);
    return *this;
  }

  int rank() const { return rank_; }
  const Dim& operator[](int dim) const { return dims_[dim]; }

  std::int64_t numel() const {
    std::int64_t count = 1;
    for (int dim = 0; dim < rank_; ++dim) count *= dims_[dim].size;
    return count;
  }

  /// Removes a dimension.
  Dim take(int dim) {
    const Dim taken = dims_[dim];
    for (--rank_; dim < rank_; ++dim) dims_[dim] = dims_[dim + 1];
    return taken;
  }
  /// Removes the last one, or gives one of size 1 if there is none.
  Dim take_last() { return rank_ > 0 ? take(rank_ - 1) : Dim{1, {}}; }

 private:
  void append(Dim next) {
    if (next.size == 1) return;
    bool continues = rank_ > 0;
    for (std::size_t k = 0; k < K && continues; ++k) {
      continues = dims_[rank_ - 1].strides[k] == next.strides[k] * next.size;
    }
    if (continues) next.size *= dims_[--rank_].size;
    dims_[rank_++] = next;
  }

  std::array<Dim, OPDOCK_MAX_RANK> dims_;
  int rank_ = 0;
};

}  // namespace opdock::gpu
