// AdamW's step, for kernels and the decomposition.
#pragma once

#include <cmath>
#include <opdock/args/updates.hpp>
#include <opdock/formula/traits.hpp>

namespace opdock {

/// The numbers of one call, worked out in double and rounded to `Real`. `V` is any lanes, or a tensor.
template <class Real>
class AdamW {
 public:
  explicit AdamW(const args::adamw_step_& args)
      : sign_(args.maximize ? -1 : 1),
        first_gain_(static_cast<Real>(1 - args.beta1)),
        second_decay_(static_cast<Real>(args.beta2)),
        second_gain_(static_cast<Real>(1 - args.beta2)),
        second_correction_(static_cast<Real>(1 / std::sqrt(1 - std::pow(args.beta2, args.step)))),
        eps_(static_cast<Real>(args.eps)),
        decay_(static_cast<Real>(1 - args.lr * args.weight_decay)),
        step_size_(static_cast<Real>(args.lr / (1 - std::pow(args.beta1, args.step)))) {}

  template <class V>
  OPDOCK_LANEWISE V first_moment(const V& earlier, const V& gradient) const {
    return earlier + (gradient * sign_ - earlier) * first_gain_;
  }

  template <class V>
  OPDOCK_LANEWISE V second_moment(const V& earlier, const V& gradient) const {
    return earlier * second_decay_ + gradient * second_gain_ * gradient;
  }

  /// From the new moments.
  template <class V>
  OPDOCK_LANEWISE V parameter(const V& earlier, const V& first, const V& second) const {
    return earlier * decay_ - first * step_size_ / (sqrt(second) * second_correction_ + eps_);
  }

 private:
  Real sign_;
  Real first_gain_;
  Real second_decay_;
  Real second_gain_;
  Real second_correction_;
  Real eps_;
  Real decay_;
  Real step_size_;
};

}  // namespace opdock
