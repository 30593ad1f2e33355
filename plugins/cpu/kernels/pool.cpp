// The general pools.
#include "pool/pool.hpp"

#include <cstdint>
#include <limits>
#include <opdock/args/pooling_nd.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "pool/along.hpp"
#include "pool/lines.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

template <class Stored, PoolResult Result, class T = Computed<Stored>, class Fold = PoolFold<T, Result>>
constexpr Pooler kPooler{.dtype = dtype_of<T>,
                         .across_dtype = dtype_of<Stored>,
                         .lanes = Vec<T>::kLanes,
                         .singly = pool_singly<Fold>,
                         .across = pool_across<Fold, Stored>,
                         .along = pool_along<Fold>,
                         .lines = pool_lines<Fold>,
                         .copy = copy_tile};

template <PoolResult Result>
const Pooler& pooler_for(DType dtype, const Pooling& pooling) {
  // An index has the lanes of a value.
  const bool is_wide =
      size_of(dtype) == 8 || (Result == PoolResult::largest_and_index &&
                              pooling.total(&WindowAxis::size) >= std::numeric_limits<std::int32_t>::max());
  if (dtype == DType::float16 && !is_wide) return kPooler<Float16, Result>;
  if (dtype == DType::bfloat16 && !is_wide) return kPooler<BFloat16, Result>;
  if (category(dtype) == Category::floating) return is_wide ? kPooler<double, Result> : kPooler<float, Result>;
  if constexpr (Result != PoolResult::average) {
    if (!is_wide) return kPooler<std::int32_t, Result>;
  }
  return kPooler<std::int64_t, Result>;
}

template <PoolResult Result, class Args>
Outcome pool_or_decline(const Args& args, const Tensor& values, const Tensor& indices) {
  const Pooling pooling = Pooling::of(args);
  const DType dtype = values.dtype();
  const Pooler& pooler = pooler_for<Result>(dtype, pooling);
  // The decomposition has a reduction for a huge window, and a narrow integer's own least value for an empty one.
  if (!indices.defined() && pooling.widest() > kPoolRun * kPoolRun) return Outcome::declined;
  if (category(dtype) == Category::integer && dtype != pooler.dtype && pooling.may_miss_cells())
    return Outcome::declined;
  pool(pooler, pooling, args.input, values, indices, random_samples_of(args));
  return Outcome::done;
}

template <class Args, PoolResult Result>
Outcome pool_values(const Args& args, const Tensor& values) {
  return pool_or_decline<Result>(args, values, {});
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  using namespace opdock::cpu;
  using enum PoolResult;
  constexpr KernelOptions kOptions{.takes = kAnyStrides};
  constexpr DTypeSet kReal = dtypes::integer | dtypes::floating;
  registrar.add_kernel<pool_values<args::max_pool, largest>>(kReal, kOptions);
  registrar.add_kernel<pool_values<args::adaptive_max_pool, largest>>(dtypes::floating, kOptions);
  registrar.add_kernel<pool_values<args::fractional_max_pool, largest>>(dtypes::floating, kOptions);
  registrar.add_kernel<pool_values<args::avg_pool, average>>(dtypes::floating | DType::int64, kOptions);
  registrar.add_kernel<pool_values<args::adaptive_avg_pool, average>>(dtypes::floating, kOptions);
  registrar.add_kernel<pool_or_decline<largest_and_index, args::max_pool_with_indices>>(kReal, kOptions);
  registrar.add_kernel<pool_or_decline<largest_and_index, args::adaptive_max_pool_with_indices>>(dtypes::floating,
                                                                                                 kOptions);
  registrar.add_kernel<pool_or_decline<largest_and_index, args::fractional_max_pool_with_indices>>(dtypes::floating,
                                                                                                   kOptions);
}
