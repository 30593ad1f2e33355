// `prod`. Floats are multiplied in double, whose range keeps partial products from overflowing before the whole does.
#include <array>
#include <atomic>
#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/op.hpp>
#include <opdock/plugin.hpp>

#include "reduce/fold.hpp"
#include "reduce/sweeps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// `settings` is a flag to set. Each partial has `Parts` doubles.
template <int Parts>
void look_for_nan(void* partials, std::int64_t count, std::int64_t /*reduced_count*/, const void* settings) {
  const auto is_nan = [](Vec<double> parts) OPDOCK_INLINED { return isnan(parts); };
  if (holds_for_any(static_cast<const double*>(partials), count * Parts, is_nan)) {
    static_cast<std::atomic_flag*>(const_cast<void*>(settings))->test_and_set();
  }
}

constexpr Reducer kOfComplexFloats = folding<MultiplyComplex<double>, float>(look_for_nan<2>);
constexpr Reducer kOfComplexDoubles = folding<MultiplyComplex<double>, double>(look_for_nan<2>);
constexpr Reducer kOfFloats = folding<Multiply<double>, float>(look_for_nan<1>);
constexpr Reducer kOfDoubles = folding<Multiply<double>, double>(look_for_nan<1>);
/// Integers wrap, so a narrower result is the low bits of the int64 one.
constexpr Reducer kOfIntegers = folding<Multiply<std::int64_t>, std::int64_t>();

template <const Reducer& Product>
void multiply(const args::prod& args, const Tensor& result) {
  std::atomic_flag has_nan;
  reduce(Product.with(&has_nan), args.input, dim_set(args.dim), result);
  if (!has_nan.test()) return;
  // That may be a zero times a partial product that overflowed, which the decomposition tells from a true NaN.
  static constinit const Op kProd("prod");
  const std::array<Value, 3> values{args.input, args.dim, args.keepdim};
  Value out(result);
  check(opdock_api->call_decomposition(kProd.handle(), values.data(), values.size(), &out));
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<cpu::multiply<cpu::kOfIntegers>>(DType::boolean | dtypes::integer, options);
  registrar.add_kernel<cpu::multiply<cpu::kOfFloats>>(dtypes::half | DType::float32, options);
  registrar.add_kernel<cpu::multiply<cpu::kOfDoubles>>(DType::float64, options);
  registrar.add_kernel<cpu::multiply<cpu::kOfComplexFloats>>(DType::complex64, options);
  registrar.add_kernel<cpu::multiply<cpu::kOfComplexDoubles>>(DType::complex128, options);
}
