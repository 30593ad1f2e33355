// The dimensions that a kernel only loops over, with the strides of several tensors along them.
#pragma once

#include <opdock/types.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace opdock::cpu {

template <std::size_t Count>
class Batch {
 public:
  using Strides = std::array<std::int64_t, Count>;
  struct Dim {
    std::int64_t size;
    Strides strides;
  };

  /// Adds a dimension outside the others, and merges it with the last if every tensor allows.
  void add(std::int64_t size, const Strides& strides) {
    if (size == 1) return;
    count_ *= size;
    bool continues = rank_ > 0;
    for (std::size_t tensor = 0; continues && tensor < Count; ++tensor) {
      continues = strides[tensor] == dims_[rank_ - 1].strides[tensor] * dims_[rank_ - 1].size;
    }
    if (continues) {
      dims_[rank_ - 1].size *= size;
    } else {
      dims_[rank_++] = {size, strides};
    }
  }

  /// Removes the innermost dimension of at least `enough` positions, or else the longest, for the caller to loop over.
  Dim take_run(std::int64_t enough) {
    if (rank_ == 0) return {1, {}};
    const auto end = dims_.begin() + rank_;
    const auto chosen =
        std::ranges::max_element(dims_.begin(), end, {}, [&](const Dim& dim) { return std::min(dim.size, enough); });
    const Dim run = *chosen;
    std::copy(chosen + 1, end, chosen);
    count_ = --rank_ == 0 ? 1 : count_ / run.size;
    return run;
  }

  std::int64_t count() const { return count_; }

  Strides offsets(std::int64_t index) const {
    Strides found{};
    for (int dim = 0; dim < rank_; ++dim) {
      const std::int64_t position = dim + 1 == rank_ ? index : index % dims_[dim].size;
      if (dim + 1 < rank_) index /= dims_[dim].size;
      for (std::size_t tensor = 0; tensor < Count; ++tensor) found[tensor] += position * dims_[dim].strides[tensor];
    }
    return found;
  }

 private:
  std::int64_t count_ = 1;
  int rank_ = 0;
  std::array<Dim, OPDOCK_MAX_RANK> dims_;
};

}  // namespace opdock::cpu
