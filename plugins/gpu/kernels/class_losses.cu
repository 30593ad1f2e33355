// `nll_loss` and `cross_entropy`. The latter first reduces the exponentials of each position.
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <opdock/gpu/kernel.hpp>

#include "reduce/loss_totals.hpp"
#include "reduce/reductions.hpp"
#include "reduce/statistics.hpp"

namespace opdock::gpu {
namespace {

/// A team takes one position; it is a single thread unless the classes are summed. The strides are those of the input,
/// the target and the result.
template <class T>
struct ClassLoss {
  using Real = Wide<T>;
  struct Shared {
    typename LossTotals<T>::Memory sums;
    TeamMemory<Real> terms;
  };
  /// The terms that a thread adds in a row.
  static constexpr int kChained = 128;

  LossTotals<T> totals;
  Team team;
  std::int64_t positions;
  std::int64_t classes;
  const T* input;
  std::int64_t input_stride;
  const std::int64_t* indices;  ///< either this or the next is null
  const T* probabilities;
  std::int64_t probability_stride;
  const Real* weights;  ///< may be null
  std::int64_t weight_stride;
  const folding::Exponentials<Real>* exponentials;  ///< null where the input holds log probabilities
  std::int64_t ignored;
  bool sums_classes;
  Real kept;
  Real even_share;
  Offsets<3> places;

  struct Position {
    std::array<std::int64_t, 3> offsets;
    Real peak;
    Real log_total;
  };

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const std::int64_t number = thread.block * (kThreadsOf<ClassLoss> >> team.size_bits()) + team.number(thread);
    const bool busy = number < positions;
    const Position position = locate(busy ? number : 0);
    LossSums<Real> sums{0, 1};
    if (sums_classes) {
      sums.loss = team_reduce(thread, team, shared.terms, busy ? sum_terms(position, team.member(thread)) : 0,
                              [](Real a, Real b) { return a + b; });
    }
    const bool leads = busy && team.member(thread) == 0;
    if (leads && indices != nullptr) sums = with_own_class(position, sums.loss);
    if (leads && totals.stores_each()) totals.result[position.offsets[2]] = convert<T>(sums.loss);
    totals.add(thread, shared.sums, leads ? sums : LossSums<Real>{0, 0});
  }

  OPDOCK_GPU Position locate(std::int64_t number) const {
    if (exponentials == nullptr) return {places.at(number), 0, 0};
    const folding::Exponentials<Real> whole = exponentials[number];
    const bool infinite = whole.peak == folding::kInfinity<Real>;
    return {places.at(number), whole.peak, infinite ? formula::kNan<Real> : std::log(whole.sum)};
  }

  OPDOCK_GPU Real weight_of(std::int64_t index) const {
    return weights != nullptr ? weights[index * weight_stride] : 1;
  }

  OPDOCK_GPU Real weighted_loss(const Position& position, std::int64_t index) const {
    return weight_of(index) *
           ((position.peak - widen(input[position.offsets[0] + index * input_stride])) + position.log_total);
  }

  OPDOCK_GPU Real sum_terms(const Position& position, std::int64_t index) const {
    Real total = 0;
    while (index < classes) {
      Real chain = 0;
      for (int step = 0; step < kChained && index < classes; ++step, index += team.size()) {
        const Real given =
            probabilities != nullptr ? widen(probabilities[position.offsets[1] + index * probability_stride]) : 0;
        chain += weighted_loss(position, index) * std::fma(given, kept, even_share);
      }
      total += chain;
    }
    return total;
  }

  OPDOCK_GPU LossSums<Real> with_own_class(const Position& position, Real smoothed) const {
    const std::int64_t index = indices[position.offsets[1]];
    if (index == ignored) return {0, 0};
    if (index >= 0 && index < classes) return {weighted_loss(position, index) * kept + smoothed, weight_of(index)};
    totals.fault.raise(classes - 1, index);
    return {0, 0};
  }
};

Outcome launch_classes(Queue& queue, const losses::ClassCall& call, const Tensor& result) {
  const Tensor& input = call.input;
  if (input.numel() == 0) return Outcome::declined;
  const Layout<3> places(call.position_shape(),
                         {call.of_positions(input.strides()), call.target_strides(), result.strides()});
  const std::int64_t stride = input.stride(call.dim);
  const Layout<3>::Dim last = Layout<3>(places).take_last();
  const std::int64_t side_by_side = std::abs(last.strides[0]) < std::abs(stride) ? last.size : 1;
  const Team team =
      Team::fitting(call.sums_classes() ? divide_up(call.classes, 4) : 1, side_by_side, kMinWarpSize, 256);
  const Tensor exponentials =
      call.takes_logits ? folding::find_exponentials(queue, input, DimSet{1} << call.dim) : Tensor();
  visit_stored<dtypes::floating>(queue.dtype(), [&]<class T>() {
    using Real = Wide<T>;
    ClassLoss<T> kernel{};
    kernel.totals = {data<T>(result), call.reduction};
    kernel.team = team;
    kernel.positions = places.numel();
    kernel.classes = call.classes;
    kernel.input = data<T>(input);
    kernel.input_stride = stride;
    if (call.has_probabilities) {
      kernel.probabilities = data<T>(call.target);
      kernel.probability_stride = call.target.stride(call.dim);
    } else {
      kernel.indices = data<std::int64_t>(call.target);
      kernel.totals.may_fault = true;
      kernel.totals.fault = queue.fault(OPDOCK_INDEX_ERROR, "'target' must be in [0, {}], got {}");
    }
    if (call.weight != nullptr) {
      kernel.weights = data<Real>(*call.weight);
      kernel.weight_stride = call.weight->stride(0);
    }
    if (call.takes_logits) kernel.exponentials = data<folding::Exponentials<Real>>(exponentials);
    kernel.ignored = call.ignored;
    kernel.sums_classes = call.sums_classes();
    kernel.kept = static_cast<Real>(1 - call.smoothing);
    kernel.even_share = static_cast<Real>(call.even_share());
    kernel.places = Offsets<3>(places);
    launch_loss<T>(queue, divide_up(kernel.positions, kThreadsOf<ClassLoss<T>> / team.size()), kernel);
  });
  return Outcome::done;
}

template <class Args>
Outcome class_loss(Queue& queue, const Args& args, const Tensor& result) {
  return launch_classes(queue, losses::ClassCall(args), result);
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::class_loss<args::nll_loss>>(registrar, dtypes::floating, kAnyStrides);
  gpu::add_kernel<gpu::class_loss<args::cross_entropy>>(registrar, dtypes::floating, kAnyStrides);
}
