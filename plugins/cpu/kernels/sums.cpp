// `sum` and `mean`.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/plugin.hpp>

#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// Integers wrap, so a narrower result is the low bits of the int64 one.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, std::int64_t, Computed<T>>;

template <class T>
void divide_by_count(void* partials, std::int64_t count, std::int64_t reduced_count, const void* /*settings*/) {
  T* const totals = static_cast<T*>(partials);
  if (count == 1) {
    *totals /= static_cast<T>(reduced_count);
    return;
  }
  for_each_vector<T>(count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
    store(totals + index, load(totals + index, left...) / reduced_count, left...);
  });
}

template <class Args, class T>
constexpr Reducer kReducer = folding<Add<Total<T>>, T>();
template <class T>
constexpr Reducer kReducer<args::mean, T> = folding<Add<Total<T>>, T>(divide_by_count<Total<T>>);

/// Treats the two parts of complex numbers as a last dimension that is kept.
void reduce_parts(const Reducer& reducer, const Tensor& input, DimSet reduced, const Tensor& result) {
  const std::size_t rank = input.ndim();
  std::array<std::int64_t, OPDOCK_MAX_RANK + 1> shape;
  std::array<std::int64_t, OPDOCK_MAX_RANK + 1> strides;
  std::ranges::copy(input.shape(), shape.begin());
  std::ranges::transform(input.strides(), strides.begin(), [](std::int64_t stride) { return 2 * stride; });
  shape[rank] = 2;
  strides[rank] = 1;
  const Strided parts{input.raw_data(), reducer.input, {shape.data(), rank + 1}, {strides.data(), rank + 1}};
  reduce(reducer, parts, reduced, {result.raw_data(), reducer.input});
}

template <class Args, class T>
void add_up(const Args& args, const Tensor& result) {
  if constexpr (ComplexNumber<T>) {
    reduce_parts(kReducer<Args, typename T::value_type>, args.input, dim_set(*args.dim), result);
  } else {
    reduce(kReducer<Args, T>, args.input, dim_set(*args.dim), result);
  }
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  for_each_dtype<dtypes::all.without(dtypes::storage_only)>(
      [&]<class T>() { registrar.add_kernel<cpu::add_up<args::sum, T>>(dtype_of<T>, options); });
  for_each_dtype<dtypes::floating | dtypes::complex>(
      [&]<class T>() { registrar.add_kernel<cpu::add_up<args::mean, T>>(dtype_of<T>, options); });
}
