// The losses as kernels and decompositions see them. `V` is any lanes, or a tensor.
#pragma once

#include <cstdint>
#include <opdock/args/losses.hpp>
#include <opdock/formula/activations.hpp>
#include <type_traits>

namespace opdock::losses {

/// As each op's own enum has them.
enum class Reduction : std::uint8_t { none, mean, sum };

enum class Kind : std::uint8_t { squared, absolute, binary, logits };

template <class Args>
inline constexpr Kind kKindOf = Kind::logits;
template <>
inline constexpr Kind kKindOf<args::mse_loss> = Kind::squared;
template <>
inline constexpr Kind kKindOf<args::l1_loss> = Kind::absolute;
template <>
inline constexpr Kind kKindOf<args::binary_cross_entropy> = Kind::binary;

inline const Tensor* or_null(const Optional<Tensor>& tensor) { return tensor ? &*tensor : nullptr; }

/// A call of a loss that pairs elements. The tensors have one dtype, and broadcast to `shape`.
struct PairedCall {
  template <class Args>
  explicit PairedCall(const Args& args)
      : kind(kKindOf<Args>),
        reduction(static_cast<Reduction>(args.reduction)),
        input(args.input),
        target(args.target),
        weight(or_null(args.weight)),
        shape(input.shape()) {
    if constexpr (kKindOf<Args> == Kind::logits) pos_weight = or_null(args.pos_weight);
    if (target.shape() != input.shape()) broadcast_into(shape, target.shape());
  }

  /// Otherwise a mean divides by the number of elements.
  bool mean_is_weighted() const { return weight != nullptr && kind <= Kind::absolute; }
  /// What each element adds to that divisor, for a weight of 1. A weight that is broadcast counts once in all.
  double share_of_weight() const {
    return mean_is_weighted() ? static_cast<double>(weight->numel()) / static_cast<double>(count_elements(shape)) : 1;
  }

  Kind kind;
  Reduction reduction;
  const Tensor& input;
  const Tensor& target;
  const Tensor* weight;
  const Tensor* pos_weight = nullptr;
  Dims shape;
};

inline constexpr const char* kNoProbability = "every element of 'input' and 'target' must be in [0, 1]";

template <class V>
OPDOCK_LANEWISE auto are_probabilities(const V& input, const V& target) {
  return (input >= 0) & (input <= 1) & (target >= 0) & (target <= 1);
}

/// `positive` is `target` times any `pos_weight`. No two terms have opposite signs.
template <Kind K, class V>
OPDOCK_LANEWISE V loss_of_pair(const V& input, const V& target, [[maybe_unused]] const V& positive) {
  if constexpr (K == Kind::squared) {
    const V difference = input - target;
    return difference * difference;
  } else if constexpr (K == Kind::absolute) {
    return abs(input - target);
  } else if constexpr (K == Kind::binary) {
    return (target - 1) * maximum(log1p(-input), -100) - target * maximum(log(input), -100);
  } else {
    const V excess = formula::softplus_excess(input);
    const V below = minimum(input, 0);
    // As in PyTorch, a logit of -inf gives NaN whatever the target.
    return (1 - target) * (maximum(input, 0) + excess) + positive * (excess - below) + below * 0;
  }
}

/// A call of `nll_loss` or `cross_entropy`. A position is an index of all dimensions of `input` but `dim`.
struct ClassCall {
  template <class Args>
  explicit ClassCall(const Args& args)
      : reduction(static_cast<Reduction>(args.reduction)),
        input(args.input),
        target(args.target),
        weight(or_null(args.weight)),
        ignored(args.ignore_index),
        takes_logits(std::is_same_v<Args, args::cross_entropy>),
        has_probabilities(takes_logits && target.shape() == input.shape()),
        dim(input.ndim() > 1 ? 1 : 0),
        classes(input.size(dim)) {
    if constexpr (std::is_same_v<Args, args::cross_entropy>) smoothing = args.label_smoothing;
  }

  /// The sizes or strides of `input`, or of a target of probabilities, without those of the classes.
  Dims of_positions(IntSpan all) const {
    Dims kept(all);
    kept.erase(dim);
    return kept;
  }
  Dims position_shape() const { return of_positions(input.shape()); }
  Dims target_strides() const { return has_probabilities ? of_positions(target.strides()) : Dims(target.strides()); }

  /// Whether each class has a part in a position's loss.
  bool sums_classes() const { return has_probabilities || smoothing > 0; }
  /// What smoothing gives to each class.
  double even_share() const { return smoothing / static_cast<double>(classes); }

  Reduction reduction;
  const Tensor& input;
  const Tensor& target;  ///< int64, unless it holds probabilities
  const Tensor* weight;  ///< in the dtype in which `input` computes
  std::int64_t ignored;
  double smoothing = 0;
  bool takes_logits;
  bool has_probabilities;
  int dim;
  std::int64_t classes;
};

}  // namespace opdock::losses
