// `logsumexp`.
#include <opdock/args/statistics.hpp>
#include <opdock/plugin.hpp>

#include "reduce/exponentials.hpp"
#include "reduce/relative.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

template <class T>
void logsumexp(const args::logsumexp& args, const Tensor& result) {
  reduce(RelativeReduction<Exponentials<T>, T>::kReducer, args.input, dim_set(*args.dim), result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<cpu::logsumexp<float>>(args::logsumexp::kDTypes.without(DType::float64), options);
  registrar.add_kernel<cpu::logsumexp<double>>(DType::float64, options);
}
