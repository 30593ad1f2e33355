// The dot products of AVX-512 multiply two pairs of bfloat16 in each lane, but take subnormal inputs and sums for zero.
// A kernel that uses them finds out here whether that made a difference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/families/exponents.hpp>
#include <opdock/families/matrix_product.hpp>
#include <opdock/tensor.hpp>

namespace opdock {

/// Whether SIMD kernels may use them, and gain by it. On Intel's processors they are no faster than widening.
inline bool has_fast_bfloat16_dots() {
#ifdef __x86_64__
  __builtin_cpu_init();
  return opdock_api->cpu_isa() >= OPDOCK_ISA_AVX512 && __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

/// The functions below are for sums of up to 2 to this power of terms.
inline constexpr int kMostDotTermsLog2 = 20;

/// Whether any input, or any sum of products and the bias, could be subnormal. A sum is a multiple of the least last
/// place among its terms, and so is zero or normal if that place is normal.
inline bool may_meet_subnormals(const Exponents& left, const Exponents& right, const Exponents& bias) {
  constexpr int kFractionBits = 7;
  return bias.least_of_nonzero <= kFractionBits || left.least_of_nonzero == 0 || right.least_of_nonzero == 0 ||
         left.least_of_nonzero + right.least_of_nonzero - Exponents::kOfOne <= 2 * kFractionBits;
}

/// Whether all that can have been lost, times `scale`, lies below the last place of the float32 sums, whatever the
/// other factor holds. A term loses a subnormal times an element of `factor`, and each addition a subnormal.
inline bool outweighs_subnormals(const Exponents& results, const Exponents& factor, double scale) {
  constexpr int kMargin = kMostDotTermsLog2 + 27;
  const int lost = std::max(factor.greatest - Exponents::kOfOne, 0) + std::clamp(std::ilogb(scale), 0, 255);
  return factor.are_finite() && factor.least_of_nonzero > 0 && results.least > lost + kMargin;
}

/// Whether `result` is as good as if subnormals had been kept. It reads the smaller factor, and seldom more than the
/// smaller of the other and the result. `bias` may be undefined.
inline bool lost_no_subnormals(const Tensor& left, const Tensor& right, const Tensor& bias, const Tensor& result,
                               double scale = 1) {
  const bool is_left_smaller = left.numel() < right.numel();
  const Exponents smaller = exponents_of(is_left_smaller ? left : right);
  const Tensor& larger = is_left_smaller ? right : left;
  const auto by_result = [&] { return outweighs_subnormals(exponents_of(result), smaller, scale); };
  const auto by_inputs = [&] { return !may_meet_subnormals(smaller, exponents_of(larger), exponents_of(bias)); };
  return result.numel() < larger.numel() ? by_result() || by_inputs() : by_inputs() || by_result();
}

/// For the arguments of a matrix product or a convolution.
template <class Args>
bool lost_no_subnormals(const Args& args, const Tensor& result) {
  if constexpr (ScaledProduct<Args>) {
    const auto [left, right] = factors_of(args);
    const Tensor bias = is_exactly(args.beta, 0) ? Tensor() : args.input;
    return lost_no_subnormals(left, right, bias, result, args.alpha.template to<double>());
  } else if constexpr (requires { args.weight; }) {
    return lost_no_subnormals(args.input, args.weight, args.bias ? *args.bias : Tensor(), result);
  } else {
    return lost_no_subnormals(args.input, args.other, Tensor(), result);
  }
}

}  // namespace opdock
