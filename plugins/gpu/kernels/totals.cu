// `sum`, `mean`, `prod`, `count_nonzero`, `any` and `all`.
#include "reduce/totals.hpp"

#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/gpu/kernel.hpp>

#include "reduce/reduce.hpp"
#include "reduce/reductions.hpp"

namespace opdock::gpu::folding {
namespace {

void sum_floats(const Queue& queue, const Tensor& input, DimSet reduced, std::int64_t divisor, bool magnitudes,
                const Tensor& result) {
  visit_stored<dtypes::floating | dtypes::complex>(input.dtype(), [&]<class T>() {
    using Real = Element<real_part(widened(dtype_of<T>))>;
    const auto mask = ~(magnitudes ? kSignBit<Real> : 0);
    reduce<T>(queue, input, reduced, ScaledSum<Wide<T>, Real>{{result}, static_cast<Real>(divisor), mask});
  });
}

void sum(Queue& queue, const args::sum& args, const Tensor& result) {
  const Tensor& input = args.input;
  const DimSet reduced = dim_set(*args.dim);
  if (input.dtype() == DType::boolean) {
    tally_nonzero(queue, input, reduced, Tally::count, result);
  } else if (category(input.dtype()) == Category::integer) {
    visit_stored<dtypes::integer>(input.dtype(),
                                  [&]<class T>() { reduce<T>(queue, input, reduced, IntegerSum{{result}}); });
  } else {
    sum_floats(queue, input, reduced, 1, false, result);
  }
}

void mean(Queue& queue, const args::mean& args, const Tensor& result) {
  sum_floats(queue, args.input, dim_set(*args.dim), reduced_count(args.input, result), false, result);
}

/// Multiplying 64-bit integers takes longer than loading them.
struct IntegerProduct : WrappingProduct {
  static constexpr int kDepth = 8;
};

void prod(Queue& queue, const args::prod& args, const Tensor& result) {
  const Tensor& input = args.input;
  const DimSet reduced = dim_set(args.dim);
  if (input.dtype() == DType::boolean) tally_nonzero(queue, input, reduced, Tally::all, result);
  visit_stored<dtypes::integer>(input.dtype(),
                                [&]<class T>() { reduce<T>(queue, input, reduced, IntegerProduct{{result}}); });
  visit_stored<dtypes::floating | dtypes::complex>(
      input.dtype(), [&]<class T>() { reduce<T>(queue, input, reduced, ProductOf<T, false>{result}); });
}

template <class Args, Tally Kind>
void tally(Queue& queue, const Args& args, const Tensor& result) {
  tally_nonzero(queue, args.input, dim_set(*args.dim), Kind, result);
}

}  // namespace

void sum_magnitudes(const Queue& queue, const Tensor& input, DimSet reduced, const Tensor& result) {
  sum_floats(queue, input, reduced, 1, true, result);
}

void tally_nonzero(const Queue& queue, const Tensor& input, DimSet reduced, Tally tally, const Tensor& result) {
  Count count{result, ~std::uint64_t{0}, -1};
  if (tally != Tally::count) count.quorum = tally == Tally::any ? 1 : reduced_count(input, result);
  const DType dtype = input.dtype();
  if (category(dtype) == Category::complex) {
    visit_stored<dtypes::complex>(dtype, [&]<class T>() { reduce<T>(queue, input, reduced, count); });
    return;
  }
  if (category(dtype) == Category::floating) count.mask >>= 65 - 8 * size_of(dtype);
  visit_size(size_of(dtype), [&]<class T>() {
    if constexpr (sizeof(T) <= 8) reduce<T>(queue, input, reduced, count);
  });
}

}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  using namespace gpu::folding;
  constexpr DTypeSet kNumbers = dtypes::all.without(dtypes::storage_only);
  gpu::add_kernel<gpu::folding::sum>(registrar, kNumbers, kAnyInputStrides);
  gpu::add_kernel<gpu::folding::mean>(registrar, dtypes::floating | dtypes::complex, kAnyInputStrides);
  gpu::add_kernel<gpu::folding::prod>(registrar, kNumbers, kAnyInputStrides);
  gpu::add_kernel<tally<args::count_nonzero, Tally::count>>(registrar, kNumbers, kAnyInputStrides);
  gpu::add_kernel<tally<args::any, Tally::any>>(registrar, kNumbers, kAnyInputStrides);
  gpu::add_kernel<tally<args::all, Tally::all>>(registrar, kNumbers, kAnyInputStrides);
}
