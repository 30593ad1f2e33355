// `mse_loss`, `l1_loss` and the binary cross entropies, in one pass.
#include <algorithm>
#include <cstdint>
#include <opdock/formula/block_steps.hpp>
#include <opdock/plugin.hpp>
#include <utility>

#include "lockstep.hpp"
#include "loss_totals.hpp"
#include "precisions.hpp"
#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

using losses::Kind;

/// The steps whose losses a lane adds in a row.
constexpr std::int64_t kChainedSteps = 64;

template <class T>
using Walk = Lockstep<T, 5>;

template <class T>
OPDOCK_LANEWISE double sum_of_lanes(Vec<T, 2> sums) {
  return first_lane(fold_lanes<Add<T>>(sums.low + sums.high));
}

/// A run of each tensor. `Extras` says whether any of the last three may be there.
template <Kind K, class T, bool Extras>
struct Run {
  const T* inputs;
  const T* targets;
  const T* weights;
  const T* pos_weights;
  T* results;

  /// The weighted losses of what `read` gives of each run. Their weights are added to `weight_sums`.
  template <class V>
  OPDOCK_LANEWISE V losses_of(auto read, V& weight_sums) const {
    const V input = read(inputs);
    const V target = read(targets);
    if (K == Kind::binary && !all_lanes(losses::are_probabilities(input, target))) {
      fail<ValueError>(losses::kNoProbability);
    }
    const bool has_pos_weight = Extras && K == Kind::logits && pos_weights != nullptr;
    const V loss = losses::loss_of_pair<K>(input, target, has_pos_weight ? target * read(pos_weights) : target);
    if (!Extras || weights == nullptr) return loss;
    const V weight = read(weights);
    weight_sums += weight;
    return loss * weight;
  }
};

/// Stores the losses of a run if there is a result, and otherwise sums them.
template <Kind K, class T, bool Extras>
LossTotals add_run(const typename Walk<T>::Runs& runs, std::int64_t length) {
  using Steps = formula::blocks::TwoRegisters<T>;
  using Pair = Vec<T, 2>;
  const Run<K, T, Extras> run{runs[0], runs[1], runs[2], runs[3], runs[4]};
  LossTotals totals;
  Pair loss_sums = 0;
  Pair weight_sums = 0;
  const auto flush = [&] {
    if (Extras && run.results != nullptr) return;
    totals.loss += sum_of_lanes(std::exchange(loss_sums, 0));
    if (Extras && K <= Kind::absolute) totals.weight += sum_of_lanes(std::exchange(weight_sums, 0));
  };

  std::int64_t at = 0;
  while (at + Pair::kLanes <= length) {
    if (at > 0) flush();
    for (const std::int64_t end = std::min(at + kChainedSteps * Pair::kLanes, length); at + Pair::kLanes <= end;
         at += Pair::kLanes) {
      const Pair loss =
          run.losses_of([=](const T* from) OPDOCK_INLINED { return Steps::read(from + at); }, weight_sums);
      if (Extras && run.results != nullptr) Steps::write(run.results + at, loss, false);
      loss_sums += loss;
    }
  }
  for (; at < length; at += Vec<T>::kLanes) {
    // The zeros past the end are probabilities, and weigh nothing.
    const std::int64_t left = std::min(length - at, Vec<T>::kLanes);
    const Vec<T> loss =
        run.losses_of([=](const T* from) OPDOCK_INLINED { return load(from + at, left); }, weight_sums.low);
    if (Extras && run.results != nullptr) store(run.results + at, loss, left);
    loss_sums.low += where(first_lanes<T>(left), loss, 0);
  }
  flush();
  return totals;
}

template <class T>
Outcome paired_loss(const losses::PairedCall& call, std::int64_t cost, const Tensor& result,
                    LossTotals (*add)(const typename Walk<T>::Runs&, std::int64_t)) {
  const std::int64_t count = count_elements(call.shape);
  if (count == 0) return Outcome::declined;
  const bool stores = call.reduction == losses::Reduction::none;
  const Walk<T> walk(
      call.shape,
      {{{&call.input}, {&call.target}, {call.weight}, {call.pos_weight}, {stores ? &result : nullptr, Use::written}}},
      (32 << 10) / cost, stores ? hints_for(3 * count * size_of(result.dtype())) : 0);
  const double share = call.share_of_weight();
  const std::int64_t tile_bytes = count * cost * std::int64_t{sizeof(T)} / walk.tiles();
  total_losses(walk.tiles(), tile_bytes, call.reduction, result,
               [&](std::int64_t begin, std::int64_t end, LossTotals* totals) {
                 walk.walk(begin, end, [&](std::int64_t tile, const auto& runs, std::int64_t length) {
                   const LossTotals run = add(runs, length);
                   totals[tile].loss += run.loss;
                   totals[tile].weight += call.mean_is_weighted() ? run.weight * share : static_cast<double>(length);
                 });
               });
  return Outcome::done;
}

template <class Args, class T>
Outcome kernel(const Args& args, const Tensor& result) {
  constexpr Kind kKind = losses::kKindOf<Args>;
  constexpr bool kIsCostly = kKind > Kind::absolute;
  const losses::PairedCall call(args);
  const bool plain = call.weight == nullptr && call.reduction != losses::Reduction::none;
  // Beside logarithms, the tests for extras cost nothing.
  return paired_loss<T>(call, kIsCostly ? 32 : 4, result,
                        plain ? add_run<kKind, T, kIsCostly> : add_run<kKind, T, true>);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  cpu::for_each_precision([&]<class T>(DTypeSet dtypes) {
    registrar.add_kernel<cpu::kernel<args::mse_loss, T>>(dtypes, options);
    registrar.add_kernel<cpu::kernel<args::l1_loss, T>>(dtypes, options);
    registrar.add_kernel<cpu::kernel<args::binary_cross_entropy, T>>(dtypes, options);
    registrar.add_kernel<cpu::kernel<args::binary_cross_entropy_with_logits, T>>(dtypes, options);
  });
}
