// `nll_loss` and `cross_entropy`, over blocks of positions whose logits stay in the cache.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <opdock/plugin.hpp>
#include <type_traits>

#include "batch.hpp"
#include "loss_totals.hpp"
#include "precisions.hpp"
#include "reduce/exponentials.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kMostPositions = 256;
constexpr std::int64_t kBlockElements = 2 << 10;
/// A sweep of columns adds the sums of its bands in a row, so more classes than this are gathered into rows.
constexpr std::int64_t kMostClassesInColumns = 8 << 10;

/// Cuts the positions into blocks along one dimension. The strides are those of the input, target and result.
struct Blocks {
  Blocks(const losses::ClassCall& call, const Tensor& result) {
    const Dims shape = call.position_shape();
    const Dims input_strides = call.of_positions(call.input.strides());
    const Dims target_strides = call.target_strides();
    for (int dim = shape.rank() - 1; dim >= 0; --dim) {
      rest.add(shape[dim], {input_strides[dim], target_strides[dim], result.ndim() > 0 ? result.strides()[dim] : 0});
    }
    run = rest.take_run(64);
    const bool lies_in_rows = std::abs(call.input.stride(call.dim)) <= std::abs(run.strides[0]) && call.classes >= 8;
    in_rows = lies_in_rows || run.size < 8 || call.classes > kMostClassesInColumns;
    const std::int64_t fitting = in_rows ? std::max<std::int64_t>(kBlockElements / call.classes, 1) : kMostPositions;
    size = std::min({run.size, kMostPositions, call.takes_logits ? fitting : kMostPositions});
    per_run = size == run.size ? 1 : divide_up(run.size, size);
  }

  Batch<3> rest;
  Batch<3>::Dim run;
  bool in_rows;  ///< whether the classes of a position are swept as a row, or as a column
  std::int64_t size;
  std::int64_t per_run;
};

/// One thread's work.
template <class T>
class Worker {
 public:
  Worker(const losses::ClassCall& call, const Blocks& blocks, const Tensor& result)
      : call_(call),
        blocks_(blocks),
        result_(result),
        weights_(call.weight != nullptr ? call.weight->data<T>() : nullptr) {
    if (weights_ == nullptr || call.weight->is_contiguous()) return;
    OpdockTile from = run_at(*call.weight, 0);
    from.column_stride = call.weight->stride(0);
    T* const packed = (packed_weights_ = Tensor::allocate({call.classes}, dtype_of<T>)).template data<T>();
    copy_run(from, run_at(packed), call.classes);
    weights_ = packed;
  }

  LossTotals run(std::int64_t block) {
    const std::int64_t line = blocks_.per_run == 1 ? block : block / blocks_.per_run;
    const std::int64_t first = (block - line * blocks_.per_run) * blocks_.size;
    count_ = std::min(blocks_.size, blocks_.run.size - first);
    offsets_ = blocks_.rest.offsets(line);
    for (int tensor = 0; tensor < 3; ++tensor) offsets_[tensor] += first * blocks_.run.strides[tensor];

    if (call_.takes_logits) blocks_.in_rows ? measure<Rows>() : measure<Columns>();
    LossTotals totals{.loss = 0, .weight = static_cast<double>(count_)};
    if (!call_.has_probabilities) totals.weight = pick_classes();
    if (call_.reduction == losses::Reduction::none) {
      OpdockTile to = run_at(result_, offsets_[2]);
      to.column_stride = blocks_.run.strides[2];
      copy_run(run_at(losses_.data()), to, count_);
    } else {
      T sum = 0;
      fold_rows<Add<T>, T>({losses_.data(), count_, 1, count_, 0}, &sum);
      totals.loss = sum;
    }
    return totals;
  }

 private:
  using PerPosition = std::array<T, kMostPositions>;

  T* scratch(Tensor& tensor) const {
    if (!tensor.defined()) tensor = Tensor::allocate({blocks_.size * call_.classes}, dtype_of<T>);
    return tensor.data<T>();
  }

  /// The block of the input, or of a target of probabilities, in `buffer` unless it can be read where it lies.
  Leaf leaf_of(const Tensor& tensor, int which, Tensor& buffer) const {
    OpdockTile from = run_at(tensor, offsets_[which]);
    from.row_stride = blocks_.run.strides[which];
    from.column_stride = tensor.stride(call_.dim);
    Leaf leaf{from.data, 0, count_, call_.classes, 0};
    if (!blocks_.in_rows) {
      std::swap(from.row_stride, from.column_stride);
      std::swap(leaf.rows, leaf.columns);
    }
    leaf.row_stride = from.row_stride;
    if (tensor.dtype() == dtype_of<T> && from.column_stride == 1) return leaf;
    const OpdockTile to{scratch(buffer), leaf.columns, 1, to_c(dtype_of<T>)};
    copy_tile(&from, &to, leaf.rows, leaf.columns, 0);
    return {to.data, leaf.columns, leaf.rows, leaf.columns, 0};
  }

  /// A log probability is `logit - peak - log_total`.
  template <class Sweep>
  void measure() {
    const Leaf logits = leaf_of(call_.input, 0, logits_);
    Sweep::template fold<Leading<T, true>, T>(logits, peaks_.data());
    // The next block is likely to follow this one.
    const T* const next = static_cast<const T*>(logits.data) + logits.rows * logits.row_stride;
    sum_exponentials<Sweep>(logits, peaks_.data(), log_totals_.data(), {},
                            [next](std::int64_t index) OPDOCK_INLINED { __builtin_prefetch(next + index); });
    T* const logs = log_totals_.data();
    // The bound keeps the zeros past the end off the slow path of `log`.
    map_row(logs, count_,
            [&](std::int64_t at, auto... left) OPDOCK_INLINED { return log(at_least(load(logs + at, left...), 1)); });
    if (call_.sums_classes()) sum_classes<Sweep>(logits);
  }

  /// The losses from each class's share of the target.
  template <class Sweep>
  void sum_classes(const Leaf& logits) {
    constexpr bool kInRows = std::is_same_v<Sweep, Rows>;
    const Leaf targets = call_.has_probabilities ? leaf_of(call_.target, 1, targets_) : Leaf{};
    const Vec<T> kept = 1 - call_.smoothing;
    const Vec<T> even = call_.even_share();
    T* const terms = scratch(terms_);
    for (std::int64_t row = 0; row < logits.rows; ++row) {
      const T* const logit = static_cast<const T*>(logits.data) + row * logits.row_stride;
      const T* const target = static_cast<const T*>(targets.data) + row * targets.row_stride;
      const T* const weights = weights_;
      const Vec<T> row_peak = kInRows ? peaks_[row] : 0;
      const Vec<T> row_log = kInRows ? log_totals_[row] : 0;
      map_row(terms + row * logits.columns, logits.columns, [&](std::int64_t at, auto... left) OPDOCK_INLINED {
        Vec<T> term = ((kInRows ? row_peak : load(&peaks_[at], left...)) - load(logit + at, left...)) +
                      (kInRows ? row_log : load(&log_totals_[at], left...));
        if (weights != nullptr) term *= kInRows ? load(weights + at, left...) : Vec<T>(weights[row]);
        return term * (target != nullptr ? fma(load(target + at, left...), kept, even) : even);
      });
    }
    Sweep::template fold<Add<T>, T>({terms, logits.columns, logits.rows, logits.columns, 0}, losses_.data());
  }

  /// Adds the loss of each position's own class, and gives the sum of the weights that count.
  double pick_classes() {
    const std::int64_t* const targets = call_.target.data<std::int64_t>() + offsets_[1];
    const std::int64_t target_stride = blocks_.run.strides[1];
    const std::int64_t ignored = call_.ignored;
    gather_picked(targets);
    const auto kept = static_cast<T>(1 - call_.smoothing);
    const bool smoothed = call_.sums_classes();
    const bool logits = call_.takes_logits;
    PerPosition counted;
    for (std::int64_t position = 0; position < count_; ++position) {
      const std::int64_t target = targets[position * target_stride];
      const bool counts = target != ignored;
      const T weight = weights_ != nullptr ? weights_[counts ? target : 0] : 1;
      T loss = weight * (logits ? (peaks_[position] - picked_[position]) + log_totals_[position] : -picked_[position]);
      if (smoothed) loss = loss * kept + losses_[position];
      // Unlike a branch, these take the same time whichever positions are ignored.
      losses_[position] = std::array<T, 2>{0, loss}[counts];
      counted[position] = std::array<T, 2>{0, weight}[counts];
    }
    T sum = 0;
    fold_rows<Add<T>, T>({counted.data(), count_, 1, count_, 0}, &sum);
    return sum;
  }

  /// Checks the classes, and reads the input at each, or at class 0 where it is ignored.
  void gather_picked(const std::int64_t* targets) {
    const auto gather = [&]<class Stored>(Stored* to) {
      const Stored* const input = static_cast<const Stored*>(call_.input.raw_data()) + offsets_[0];
      const auto [input_stride, target_stride, unused] = blocks_.run.strides;
      const std::int64_t class_stride = call_.input.stride(call_.dim);
      const std::int64_t ignored = call_.ignored;
      const std::int64_t classes = call_.classes;
      for (std::int64_t position = 0, count = count_; position < count; ++position) {
        const std::int64_t target = targets[position * target_stride];
        const std::int64_t own = target * static_cast<std::int64_t>(target != ignored);
        if (own < 0 || own >= classes) fail<IndexError>("'target' must be in [0, ", classes - 1, "], got ", target);
        to[position] = input[position * input_stride + own * class_stride];
      }
    };
    if (call_.input.dtype() == dtype_of<T>) return gather(picked_.data());
    std::array<std::uint16_t, kMostPositions> halves;
    gather(halves.data());
    copy_run({halves.data(), 0, 1, to_c(call_.input.dtype())}, run_at(picked_.data()), count_);
  }

  const losses::ClassCall& call_;
  const Blocks& blocks_;
  const Tensor& result_;
  const T* weights_;
  Tensor packed_weights_;
  Tensor logits_;
  Tensor targets_;
  Tensor terms_;
  std::int64_t count_ = 0;
  Batch<3>::Strides offsets_{};
  PerPosition peaks_;
  PerPosition log_totals_;
  PerPosition picked_;
  PerPosition losses_;
};

template <class T>
Outcome class_loss(const losses::ClassCall& call, const Tensor& result) {
  if (call.input.numel() == 0) return Outcome::declined;
  const Blocks blocks(call, result);
  const std::int64_t position_cost = 64 + (call.takes_logits ? call.classes * kExponentialCost : 0);
  total_losses(blocks.rest.count() * blocks.per_run, blocks.size * position_cost * std::int64_t{sizeof(T)},
               call.reduction, result, [&](std::int64_t begin, std::int64_t end, LossTotals* totals) {
                 Worker<T> worker(call, blocks, result);
                 for (std::int64_t block = begin; block < end; ++block) totals[block] = worker.run(block);
               });
  return Outcome::done;
}

template <class Args, class T>
Outcome kernel(const Args& args, const Tensor& result) {
  return class_loss<T>(losses::ClassCall(args), result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  cpu::for_each_precision([&]<class T>(DTypeSet dtypes) {
    registrar.add_kernel<cpu::kernel<args::nll_loss, T>>(dtypes, options);
    registrar.add_kernel<cpu::kernel<args::cross_entropy, T>>(dtypes, options);
  });
}
