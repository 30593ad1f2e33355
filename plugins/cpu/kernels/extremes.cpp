// `amax`, `argmax`, `max` along a dimension, and the same for the smallest.
#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plugin.hpp>

#include "reduce/choose.hpp"
#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

template <class Args, template <class> class Op, class T>
void extreme_value(const Args& args, const Tensor& result) {
  static constexpr Reducer kReducer = folding<Op<Computed<T>>, T>();
  reduce(kReducer, args.input, dim_set(*args.dim), result);
}

void find_position(const Reducer& reducer, const Tensor& input, const Optional<std::int64_t>& dim,
                   const Tensor& result) {
  if (dim || input.ndim() == 1 || input.is_contiguous()) {
    reduce(reducer, input, dim_set(dim), result);
  } else {
    reduce(reducer, reshape(input, {-1}), 1, result);
  }
}

template <class Args, template <class> class Op, class T>
void extreme_position(const Args& args, const Tensor& result) {
  find_position(Choice<Op, T>::kReducer, args.input, args.dim, result);
}

template <class Args, template <class> class Op, class T>
void extreme_value_and_position(const Args& args, const Tensor& values, const Tensor& indices) {
  reduce(Choice<Op, T>::kReducer, args.input, DimSet{1} << args.dim, indices, Results::of(values));
}

template <template <class> class Op, class Value, class Position, class Both>
void add_kernels(Registrar& registrar) {
  const KernelOptions options{.takes = kAnyInputStrides};
  // The extreme of bools is `any` or `all`, and is registered with those.
  for_each_dtype<Value::kDTypes.without(DType::boolean)>(
      [&]<class T>() { registrar.add_kernel<extreme_value<Value, Op, T>>(dtype_of<T>, options); });
  for_each_dtype<Both::kDTypes>(
      [&]<class T>() { registrar.add_kernel<extreme_value_and_position<Both, Op, T>>(dtype_of<T>, options); });
  for_each_dtype<Position::kDTypes>(
      [&]<class T>() { registrar.add_kernel<extreme_position<Position, Op, T>>(dtype_of<T>, options); });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  cpu::add_kernels<cpu::Max, args::amax, args::argmax, args::max_dim>(registrar);
  cpu::add_kernels<cpu::Min, args::amin, args::argmin, args::min_dim>(registrar);
}
