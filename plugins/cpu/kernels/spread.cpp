// `var` and `std`.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/statistics.hpp>
#include <opdock/plugin.hpp>
#include <span>
#include <type_traits>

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

template <class Args>
void add_kernels(Registrar& registrar) {
  registrar.add_kernel<spread<Args, float>>(dtypes::half | DType::float32, {.takes = kAnyInputStrides});
  registrar.add_kernel<spread<Args, double>>(DType::float64, {.takes = kAnyInputStrides});
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  opdock::cpu::add_kernels<opdock::args::var>(registrar);
  opdock::cpu::add_kernels<opdock::args::std>(registrar);
}
