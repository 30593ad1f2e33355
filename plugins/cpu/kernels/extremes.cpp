// `amax` and `argmax`.
#include <opdock/args/reductions.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plugin.hpp>

#include "reduce/choose.hpp"
#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// Bools are reduced as the bytes 0 and 1.
template <class T>
void largest_value(const args::amax& args, const Tensor& result) {
  using Lane = hn::TFromD<TagOf<Computed<T>>>;
  static constexpr Reducer kReducer = folding<Max<Lane>, T>();
  reduce(kReducer, args.input, dim_set(*args.dim), result);
}

void find_position(const Reducer& reducer, const Tensor& input, const Optional<std::int64_t>& dim,
                   const Tensor& result) {
  if (dim || input.ndim() == 1 || input.is_contiguous()) {
    reduce(reducer, input, dim ? DimSet{1} << *dim : ~DimSet{0}, result);
  } else {
    reduce(reducer, reshape(input, {-1}), 1, result);
  }
}

template <class T>
void largest_position(const args::argmax& args, const Tensor& result) {
  find_position(Choice<Max, T>::kReducer, args.input, args.dim, result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = cpu::kTakesAnyStrides};
  for_each_dtype<DType::boolean | dtypes::integer | dtypes::floating>(
      [&]<class T>() { registrar.add_kernel<cpu::largest_value<T>>(dtype_of<T>, options); });
  for_each_dtype<dtypes::integer | dtypes::floating>(
      [&]<class T>() { registrar.add_kernel<cpu::largest_position<T>>(dtype_of<T>, options); });
}
