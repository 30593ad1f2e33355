// `var` and `std`.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/statistics.hpp>
#include <opdock/plugin.hpp>
#include <span>
#include <type_traits>

#include "precisions.hpp"
#include "reduce/moments.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

template <bool TakesRoot>
void correct(void* partials, std::int64_t count, std::int64_t reduced_count, const void* correction) {
  const auto elements = static_cast<double>(reduced_count);
  const double factor = elements / std::max(elements - *static_cast<const double*>(correction), 0.0);
  for (MomentsPartial& each : std::span(static_cast<MomentsPartial*>(partials), count)) {
    each.centre = TakesRoot ? std::sqrt(each.variance * factor) : each.variance * factor;
  }
}

template <class Args, class T>
void spread(const Args& args, const Tensor& result) {
  static constexpr Reducer kReducer = Moments<T>::finished_by(correct<std::is_same_v<Args, args::std>>, DType::float64);
  reduce(kReducer.with(&*args.correction), args.input, dim_set(*args.dim), result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  cpu::for_each_precision([&]<class T>(DTypeSet dtypes) {
    registrar.add_kernel<cpu::spread<args::var, T>>(dtypes, options);
    registrar.add_kernel<cpu::spread<args::std, T>>(dtypes, options);
  });
}
