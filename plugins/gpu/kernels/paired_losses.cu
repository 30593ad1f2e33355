// `mse_loss`, `l1_loss` and the binary cross entropies, in one pass.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/formula/lane.hpp>
#include <opdock/gpu/kernel.hpp>

#include "reduce/loss_totals.hpp"

namespace opdock::gpu {
namespace {

using losses::Kind;

/// A thread takes a few packs, each from one row. The strides are those of the four operands and the result.
template <class T>
struct PairedLoss {
  using Real = Wide<T>;
  using V = formula::Lane<Real>;
  using Shared = typename LossTotals<T>::Memory;
  static constexpr int kWidth = kPackSize<T>;
  static constexpr int kPacksEach = 4;

  LossTotals<T> totals;
  Kind kind;
  bool mean_is_weighted;
  Real share_of_weight;
  const T* operands[4];  ///< the input, the target, and any weight and pos_weight
  Layout<5>::Dim columns;
  Divider packs_per_row;
  std::int64_t packs;
  Offsets<5> rows;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    LossSums<Real> sums{0, 0};
    OPDOCK_NO_UNROLL
    for (int each = 0; each < kPacksEach; ++each) {
      const std::int64_t pack = (thread.block * kPacksEach + each) * kThreadsOf<PairedLoss> + thread.index;
      if (pack < packs) add_pack(pack, sums);
    }
    totals.add(thread, shared, sums);
  }

  OPDOCK_GPU void add_pack(std::int64_t pack, LossSums<Real>& sums) const {
    const Divider::Result place = packs_per_row.divide(pack);
    const std::int64_t column = place.remainder * kWidth;
    const int count = pack_count<kWidth>(columns.size - column);
    const std::array<std::int64_t, 5> offsets = rows.at(place.quotient);
    Packed<T, kWidth> loaded[4]{};
    OPDOCK_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (operands[k] == nullptr) continue;
      loaded[k] =
          Packed<T, kWidth>::gather(operands[k] + offsets[k] + column * columns.strides[k], columns.strides[k], count);
    }
    Pack<T, kWidth> results;
    OPDOCK_UNROLL
    for (int item = 0; item < kWidth; ++item) {
      const Real weight = operands[2] != nullptr ? widen(loaded[2].at(item)) : 1;
      const Real pos_weight = operands[3] != nullptr ? widen(loaded[3].at(item)) : 1;
      const Real loss = weight * loss_of(widen(loaded[0].at(item)), widen(loaded[1].at(item)), pos_weight).raw;
      results[item] = convert<T>(loss);
      if (item < count) sums = {sums.loss + loss, sums.weight + (mean_is_weighted ? weight * share_of_weight : 1)};
    }
    if (totals.stores_each()) {
      scatter_pack(totals.result + offsets[4] + column * columns.strides[4], columns.strides[4], count, results);
    }
  }

  OPDOCK_GPU V loss_of(V input, V target, V pos_weight) const {
    if (kind == Kind::squared) return losses::loss_of_pair<Kind::squared>(input, target, target);
    if (kind == Kind::absolute) return losses::loss_of_pair<Kind::absolute>(input, target, target);
    if (kind == Kind::logits) return losses::loss_of_pair<Kind::logits>(input, target, target * pos_weight);
    if (!losses::are_probabilities(input, target).raw) totals.fault.raise();
    return losses::loss_of_pair<Kind::binary>(input, target, target);
  }
};

Outcome launch_paired(Queue& queue, const losses::PairedCall& call, const Tensor& result) {
  if (count_elements(call.shape) == 0 || result.dtype() != queue.dtype()) return Outcome::declined;
  const std::array<const Tensor*, 5> tensors{&call.input, &call.target, call.weight, call.pos_weight, &result};
  std::array<Dims, 5> strides;
  std::array<IntSpan, 5> spans;
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    if (tensors[k] != nullptr) spans[k] = strides[k] = broadcast_strides(*tensors[k], call.shape);
  }
  Layout<5> rows(call.shape, spans);
  if (std::count(strides[0].begin(), strides[0].end(), 0) == 0) rows.sort_by(0);
  const Layout<5>::Dim columns = rows.take_last();
  const bool checks = call.kind == Kind::binary;
  const Fault fault = checks ? queue.fault(OPDOCK_VALUE_ERROR, losses::kNoProbability) : Fault();
  visit_stored<dtypes::floating>(queue.dtype(), [&]<class T>() {
    using Kernel = PairedLoss<T>;
    const std::int64_t per_row = divide_up(columns.size, Kernel::kWidth);
    Kernel kernel{{data<T>(result), call.reduction, checks, fault},
                  call.kind,
                  call.mean_is_weighted(),
                  static_cast<Wide<T>>(call.share_of_weight()),
                  {},
                  columns,
                  Divider(per_row),
                  per_row * rows.numel(),
                  Offsets<5>(rows)};
    for (int k = 0; k < 4; ++k) kernel.operands[k] = tensors[k] != nullptr ? data<T>(*tensors[k]) : nullptr;
    launch_loss<T>(queue, divide_up(kernel.packs, Kernel::kPacksEach * kThreadsOf<Kernel>), kernel);
  });
  return Outcome::done;
}

template <class Args>
Outcome paired_loss(Queue& queue, const Args& args, const Tensor& result) {
  return launch_paired(queue, losses::PairedCall(args), result);
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::paired_loss<args::mse_loss>>(registrar, dtypes::floating, kAnyStrides);
  gpu::add_kernel<gpu::paired_loss<args::l1_loss>>(registrar, dtypes::floating, kAnyStrides);
  gpu::add_kernel<gpu::paired_loss<args::binary_cross_entropy>>(registrar, dtypes::floating, kAnyStrides);
  gpu::add_kernel<gpu::paired_loss<args::binary_cross_entropy_with_logits>>(registrar, dtypes::floating, kAnyStrides);
}
