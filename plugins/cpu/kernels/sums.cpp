// `sum` and `mean`.
#include <complex>
#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/plugin.hpp>
#include <type_traits>

#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// How elements of type T are added. Integers wrap, so a narrower result is the low bits of the int64 one.
template <class T>
struct Addition {
  using Part = T;
  using Op = Add<std::conditional_t<std::is_integral_v<T>, std::int64_t, Computed<T>>>;
};
template <class T>
struct Addition<std::complex<T>> {
  using Part = T;
  using Op = AddComplex<T>;
};

template <class Op, class Lane = Op::Lane>
void divide_by_count(void* partials, std::int64_t count, std::int64_t reduced_count, const void* /*settings*/) {
  Lane* const totals = static_cast<Lane*>(partials);
  const std::int64_t lanes = count * kPartsOf<Op>;
  if (lanes < Vec<Lane>::kLanes) {
    // A vector would wait for the stores of the single totals.
    for (std::int64_t index = 0; index < lanes; ++index) totals[index] /= static_cast<Lane>(reduced_count);
  } else {
    map_row(totals, lanes, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
      return load(totals + index, left...) / reduced_count;
    });
  }
}

template <class T>
void sum(const args::sum& args, const Tensor& result) {
  static constexpr Reducer kReducer = folding<typename Addition<T>::Op, typename Addition<T>::Part>();
  reduce(kReducer, args.input, dim_set(*args.dim), result);
}

template <class T>
void mean(const args::mean& args, const Tensor& result) {
  using Op = Addition<T>::Op;
  static constexpr Reducer kReducer = folding<Op, typename Addition<T>::Part>(divide_by_count<Op>);
  reduce(kReducer, args.input, dim_set(*args.dim), result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  for_each_dtype<dtypes::all.without(dtypes::storage_only)>(
      [&]<class T>() { registrar.add_kernel<cpu::sum<T>>(dtype_of<T>, options); });
  for_each_dtype<dtypes::floating | dtypes::complex>(
      [&]<class T>() { registrar.add_kernel<cpu::mean<T>>(dtype_of<T>, options); });
}
