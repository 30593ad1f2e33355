// How the GPU's losses are summed: by each block, and then by further launches over the blocks, in the same order.
#pragma once

#include <cstdint>
#include <opdock/families/losses.hpp>
#include <opdock/gpu/kernel.hpp>

#include "reduce/collectives.hpp"

namespace opdock::gpu {

template <class Real>
struct LossSums {
  Real loss;
  Real weight;  ///< the divisor of a mean
};

/// A member of a kernel of 256 threads, whose result is of T.
template <class T>
struct LossTotals {
  using Sums = LossSums<Wide<T>>;
  using Memory = TeamMemory<Sums>;

  T* result;
  losses::Reduction reduction;
  bool may_fault = false;
  Fault fault{};             ///< once it is raised, a reduced result is not stored
  Sums* partials = nullptr;  ///< one for each block, unless there is just one

  OPDOCK_GPU bool stores_each() const { return reduction == losses::Reduction::none; }

  /// The whole block makes this call, once.
  OPDOCK_GPU void add(Thread thread, Memory& memory, Sums sums) const {
    if (stores_each()) return;
    sums = team_reduce<Receivers::first_member>(
        thread, Team(256), memory, sums, [](Sums a, Sums b) { return Sums{a.loss + b.loss, a.weight + b.weight}; });
    if (thread.index != 0) return;
    if (partials != nullptr) {
      partials[thread.block] = sums;
    } else if (!may_fault || !fault.raised()) {
      *result = convert<T>(reduction == losses::Reduction::mean ? sums.loss / sums.weight : sums.loss);
    }
  }
};

template <class T>
struct AddPartials {
  using Sums = typename LossTotals<T>::Sums;
  using Shared = typename LossTotals<T>::Memory;
  static constexpr int kEach = 64;

  LossTotals<T> totals;
  const Sums* earlier;
  std::int64_t count;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    Sums sums{0, 0};
    for (int each = 0; each < kEach; ++each) {
      const std::int64_t index = (thread.block * kEach + each) * kThreadsOf<AddPartials> + thread.index;
      if (index < count) sums = {sums.loss + earlier[index].loss, sums.weight + earlier[index].weight};
    }
    totals.add(thread, shared, sums);
  }
};

/// Launches `kernel`, which has the member `totals`, and then whatever adds up its blocks.
template <class T, class Kernel>
void launch_loss(const Queue& queue, std::int64_t blocks, Kernel kernel) {
  using Sums = typename LossTotals<T>::Sums;
  if (blocks == 1 || kernel.totals.reduction == losses::Reduction::none) return queue.launch(blocks, kernel);
  const LossTotals<T> last = kernel.totals;
  const Tensor partials = queue.scratch({blocks, 2}, dtype_of<Wide<T>>);
  kernel.totals.partials = data<Sums>(partials);
  queue.launch(blocks, kernel);
  launch_loss<T>(queue, divide_up(blocks, AddPartials<T>::kEach * kThreadsOf<AddPartials<T>>),
                 AddPartials<T>{last, data<Sums>(partials), blocks});
}

}  // namespace opdock::gpu
