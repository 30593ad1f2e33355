// The terms of a convolution's sums, and the runs in which they are added.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <span>
#include <vector>

#include "conv/blocks.hpp"

namespace opdock::cpu {

/// One tap of one channel: where it lies in a filter, and where its cell lies for the first window.
struct Term {
  std::int64_t weight;
  std::int64_t cell;
};

/// The terms of some channels, in the order of the weights' memory.
inline std::vector<Term> list_terms(const Convolution& conv, const Blocks& blocks, std::int64_t channels) {
  std::vector<Term> terms(channels * conv.taps());
  const bool by_tap = conv.weight.channel == 1;
  const std::int64_t channel_step = by_tap ? 1 : conv.taps();
  const auto term_of = [&](int along, std::int64_t tap, Term outer) {
    const BlockAxis& axis = blocks.axes[along];
    return Term{outer.weight + tap * axis.weight_stride,
                outer.cell + tap % axis.planes * axis.plane_pitch + tap / axis.planes * axis.shift * axis.pitch};
  };
  std::int64_t first = 0;
  for (std::int64_t deep = 0; deep < blocks.axes[1].kernel; ++deep) {
    for (std::int64_t down = 0; down < blocks.axes[2].kernel; ++down) {
      for (std::int64_t across = 0; across < blocks.axes[3].kernel; ++across, first += by_tap ? channels : 1) {
        const Term tap = term_of(3, across, term_of(2, down, term_of(1, deep, {})));
        for (std::int64_t channel = 0; channel < channels; ++channel) {
          terms[first + channel * channel_step] = {tap.weight + channel * conv.weight.channel,
                                                   tap.cell + channel * blocks.channel_pitch};
        }
      }
    }
  }
  return terms;
}

/// Terms that are added one after another.
struct Run {
  std::span<const Term> terms;
  bool is_dense;

  /// The first of a list. It ends where adjacent weights do, unless that leaves it short.
  static Run first_of(std::span<const Term> terms) {
    const std::size_t longest = std::min<std::size_t>(terms.size(), kRunTerms);
    std::size_t dense = 0;
    while (dense < longest && terms[dense].weight == terms[0].weight + static_cast<std::int64_t>(dense)) ++dense;
    const bool is_dense = dense > 0 && (dense == longest || dense >= kShortestRun);
    return {terms.first(is_dense ? dense : longest), is_dense};
  }
};

}  // namespace opdock::cpu
