// `prod`. Floats are multiplied in double, whose range keeps partial products from overflowing before the whole does.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/op.hpp>
#include <opdock/plugin.hpp>

#include "complex_product.hpp"
#include "reduce/fold.hpp"
#include "reduce/sweeps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

void multiply_each(void* partials, const void* later, std::int64_t count, const void* /*settings*/) {
  auto* const products = static_cast<WideComplex*>(partials);
  std::transform(products, products + count, static_cast<const WideComplex*>(later), products,
                 [](WideComplex a, WideComplex b) { return times(a, b); });
}

void multiply_rows(const Leaf& leaf, void* partials) {
  for (std::int64_t row = 0; row < leaf.rows; ++row) {
    const WideComplex* const factors = static_cast<const WideComplex*>(leaf.data) + row * leaf.row_stride;
    WideComplex even = 1;
    WideComplex odd = leaf.columns % 2 == 0 ? 1 : factors[leaf.columns - 1];
    for (std::int64_t index = 0; index + 1 < leaf.columns; index += 2) {
      even = times(even, factors[index]);
      odd = times(odd, factors[index + 1]);
    }
    static_cast<WideComplex*>(partials)[row] = times(even, odd);
  }
}

void multiply_columns(const Leaf& leaf, void* partials) {
  const auto* const factors = static_cast<const WideComplex*>(leaf.data);
  std::copy_n(factors, leaf.columns, static_cast<WideComplex*>(partials));
  for (std::int64_t row = 1; row < leaf.rows; ++row) {
    multiply_each(partials, factors + row * leaf.row_stride, leaf.columns, nullptr);
  }
}

/// `settings` is a flag to set. Each partial has `Parts` doubles.
template <int Parts>
void look_for_nan(void* partials, std::int64_t count, std::int64_t /*reduced_count*/, const void* settings) {
  const auto is_nan = [](Vec<double> parts) OPDOCK_INLINED { return isnan(parts); };
  if (holds_for_any(static_cast<const double*>(partials), count * Parts, is_nan)) {
    static_cast<std::atomic_flag*>(const_cast<void*>(settings))->test_and_set();
  }
}

constexpr Reducer kOfComplex{.input = DType::complex128,
                             .output = DType::complex128,
                             .partial_bytes = sizeof(WideComplex),
                             .cost = 8,
                             .ordered = false,
                             .along = multiply_rows,
                             .across = multiply_columns,
                             .merge = multiply_each,
                             .finish = look_for_nan<2>,
                             .copy = copy_tile};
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
  registrar.add_kernel<cpu::multiply<cpu::kOfComplex>>(dtypes::complex, options);
}
