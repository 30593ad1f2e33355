// How the CPU's losses are summed.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/losses.hpp>
#include <opdock/parallel.hpp>
#include <vector>

#include "copy/copy.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

struct LossTotals {
  double loss = 0;
  double weight = 0;  ///< the divisor of a mean
};

/// Calls `fill(begin, end, totals)`, which adds to `totals[part]` for its parts, each `part_bytes` of work. Unless the
/// reduction is none it then stores the result, which has the same bits at any thread count.
template <class Fill>
void total_losses(std::int64_t parts, std::int64_t part_bytes, losses::Reduction reduction, const Tensor& result,
                  Fill fill) {
  std::array<LossTotals, 4> few;
  std::vector<LossTotals> many(parts > std::ssize(few) ? parts : 0);
  LossTotals* const totals = many.empty() ? few.data() : many.data();
  parallel_for(parts, grain_for(part_bytes), [&](std::int64_t begin, std::int64_t end) { fill(begin, end, totals); });
  if (reduction == losses::Reduction::none) return;
  for (std::int64_t gap = 1; gap < parts; gap *= 2) {
    for (std::int64_t part = 0; part + gap < parts; part += 2 * gap) {
      totals[part].loss += totals[part + gap].loss;
      totals[part].weight += totals[part + gap].weight;
    }
  }
  const double value = reduction == losses::Reduction::mean ? totals->loss / totals->weight : totals->loss;
  if (result.dtype() == DType::float32) {
    *result.data<float>() = static_cast<float>(value);
  } else {
    copy_run(run_at(&value), run_at(result, 0), 1);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
