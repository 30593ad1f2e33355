// Each distribution from `random_bits`, by the kernels' own transforms over whole tensors, and so with the same values.
#pragma once

#include <cstdint>
#include <opdock/args/draws.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/draws.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/ops/shapes.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/sampling/truncated_normal.hpp>
#include <opdock/sampling/weighted.hpp>

namespace opdock {

inline Tensor to_real(const Tensor& bits) {
  return to(bits, bits.dtype() == DType::int32 ? DType::float32 : DType::float64);
}
inline Tensor high_half(const Tensor& bits) { return floor_divide(bits, std::int64_t{1} << 32) & 0xFFFFFFFF; }
inline Tensor low_product(const Tensor& a, const Tensor& b) { return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF); }

namespace rules {

template <class Bits, class Args>
Tensor bits_for(const Args& args, IntSpan shape) {
  if constexpr (requires { args.input; }) {
    return random_bits(shape, args.generator, dtype_of<Bits>, args.input.device());
  } else {
    return random_bits(shape, args.generator, dtype_of<Bits>, args.device);
  }
}

/// `make<T>()`, with the type in which `dtype` computes.
template <class Make>
Tensor in_precision_of(DType dtype, Make make) {
  return dtype == DType::float64 ? make.template operator()<double>() : make.template operator()<float>();
}

inline void require_all(const Tensor& holds, const char* need) {
  if (!item(all(holds)).to<bool>()) fail<ValueError>(need);
}

inline Tensor uniform_from_bits(const args::random_uniform& args) {
  return in_precision_of(*args.dtype, [&]<class T>() {
    return sampling::Uniform<T>(args.a, args.b,
                                sampling::stored_dtype(args))(bits_for<sampling::BitsFor<T>>(args, args.size));
  });
}

inline Tensor normal_from_bits(const args::random_normal& args) {
  return in_precision_of(*args.dtype, [&]<class T>() {
    const std::int64_t count = count_elements(args.size);
    const Tensor bits = bits_for<sampling::BitsFor<T>>(args, {divide_up(count, 2), 2});
    const auto [even, odd] = sampling::Normal<T>(args.mean, args.std)(select(bits, 1, 0), select(bits, 1, 1));
    return reshape(narrow(flatten(stack({even, odd}, 1)), 0, 0, count), args.size);
  });
}

inline Tensor trunc_normal_from_bits(const args::random_trunc_normal& args) {
  return in_precision_of(*args.dtype, [&]<class T>() {
    const sampling::TruncatedNormal<T> distribution(args.mean, args.std, args.a, args.b, sampling::stored_dtype(args));
    return distribution(bits_for<sampling::BitsFor<T>>(args, args.size));
  });
}

inline Tensor integers_from_bits(const args::random_integers& args) {
  const sampling::Integers integers(args.low, args.high);
  if (!integers.is_wide()) return integers(bits_for<std::int64_t>(args, args.size));
  const Tensor bits = bits_for<std::int64_t>(args, {count_elements(args.size), 2});
  return reshape(integers(select(bits, 1, 0), select(bits, 1, 1)), args.size);
}

inline Tensor drop_by_bits(const args::random_drop& args) {
  return in_precision_of(args.input.dtype(), [&]<class T>() {
    return sampling::Dropout<T>(args.p)(args.input, bits_for<std::int32_t>(args, args.input.shape()));
  });
}

inline Tensor bernoulli_from_bits(const args::bernoulli& args) {
  require_all(sampling::is_probability(args.input), sampling::kBadProbability);
  return in_precision_of(args.input.dtype(), [&]<class T>() {
    return sampling::bernoulli<T>(args.input, bits_for<sampling::BitsFor<T>>(args, args.input.shape()));
  });
}

/// The shuffle in which each number in turn takes a random place among those so far, and moves what was there to its
/// own. Here all turns are taken at once.
inline Tensor permutation_by_sorting(const args::randperm& args) {
  const std::int64_t n = args.n;
  const Tensor numbers = arange(n, DType::int64, args.device);
  const Tensor places = sampling::below(numbers + 1, bits_for<std::int64_t>(args, {n}));
  const auto [rising, takers] = sort(places, 0, false, true);
  const Tensor is_taken_again = narrow(rising, 0, 0, n - 1) == narrow(rising, 0, 1, n - 1);

  // A turn moves the number that last took its place, or else whatever that place's own turn moved there.
  Tensor moved = full({n}, -1, DType::int64, args.device);
  scatter_(moved, 0, narrow(takers, 0, 1, n - 1), where(is_taken_again, narrow(takers, 0, 0, n - 1), -1));
  moved = where(places == numbers, numbers, moved);
  Tensor source = where(moved >= 0, numbers, places);
  for (std::int64_t reach = 1; reach < n; reach *= 2) source = gather(source, 0, source);

  // The last number to take a place keeps it. The others go to a spare place.
  const Tensor order = Tensor::allocate({n + 1}, DType::int64, numbers.device());
  copy_(narrow(order, 0, 0, n), gather(moved, 0, source));
  copy_(narrow(rising, 0, 0, n - 1), where(is_taken_again, n, narrow(rising, 0, 0, n - 1)));
  return narrow(scatter_(order, 0, rising, takers), 0, 0, n);
}

inline Tensor classes_from_bits(const args::multinomial& args) {
  const Tensor weights = to(args.input, DType::float64);
  require_all(sampling::is_weight(weights), sampling::kBadWeight);
  if (!sampling::draws_by_totals(args.num_samples, args.replacement)) {
    const Tensor keys = sampling::race_key(weights, bits_for<std::int64_t>(args, weights.shape()));
    const auto [largest, classes] = topk(keys, args.num_samples);
    require_all(largest > 0, sampling::kTooFewClasses);
    return classes;
  }
  const Tensor largest = amax(weights, -1, true);
  require_all(largest > 0, sampling::kTooFewClasses);
  const Tensor totals = cumsum(to(weights / largest * sampling::weight_scale(weights.size(-1)), DType::int64), -1);
  Dims shape(weights.shape());
  shape[weights.ndim() - 1] = args.num_samples;
  const Tensor drawn = sampling::below(narrow(totals, -1, -1, 1), bits_for<std::int64_t>(args, shape));
  return searchsorted(totals, drawn, false, true);
}

}  // namespace rules
}  // namespace opdock
