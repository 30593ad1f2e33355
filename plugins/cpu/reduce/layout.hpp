// Cuts the axes of a reduction into patches.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/reduction_layout.hpp>

#include "reduce/reduce.hpp"

namespace opdock::cpu {

using reduction::Axes;
using reduction::Axis;
using reduction::Layout;

/// Up to `steps[0]` by `steps[1]` indices of the first two axes, at one index of each of the others.
struct Patch {
  std::int64_t offset = 0;
  std::int64_t result_offset = 0;
  std::int64_t position = 0;  ///< along the first axis
  std::array<std::int64_t, 2> sizes{};
};

/// Numbers the patches that cover some axes.
class Patches {
 public:
  Patches(const Axes& axes, std::array<std::int64_t, 2> steps) : axes_(axes), steps_(steps) {
    for (int index = 0; index < 2; ++index) {
      counts_[index] = steps[index] >= axes[index].size ? 1 : (axes[index].size - 1) / steps[index] + 1;
      count_ *= counts_[index];
    }
    for (int index = 2; index < axes.count(); ++index) count_ *= axes[index].size;
  }

  std::int64_t count() const { return count_; }
  std::int64_t largest() const { return steps_[0] * steps_[1]; }

  Patch operator[](std::int64_t number) const {
    Patch patch{.sizes = steps_};
    for (int index = 0; number > 0; ++index) {
      const Axis& axis = axes_[index];
      const std::int64_t count = index < 2 ? counts_[index] : axis.size;
      if (count == 1) continue;
      const std::int64_t start = (number < count ? number : number % count) * (index < 2 ? steps_[index] : 1);
      number = number < count ? 0 : number / count;
      patch.offset += start * axis.stride;
      patch.result_offset += start * axis.result_stride;
      if (index == 0) patch.position = start;
      if (index < 2) patch.sizes[index] = std::min(steps_[index], axis.size - start);
    }
    return patch;
  }

 private:
  const Axes& axes_;
  std::array<std::int64_t, 2> steps_;
  std::array<std::int64_t, 2> counts_{};
  std::int64_t count_ = 1;
};

}  // namespace opdock::cpu
