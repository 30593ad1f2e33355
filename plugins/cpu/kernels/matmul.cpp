// `matmul`, `linear`, `addmm` and `baddbmm`, and their fuser.
#include <opdock/args/linalg.hpp>
#include <opdock/families/matrix_product.hpp>
#include <opdock/plugin.hpp>

#include "gemm/fused.hpp"
#include "gemm/gemm.hpp"
#include "gemm/multiply.hpp"
#include "gemm/short_rows.hpp"
#include "wrapping.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {
namespace {

using cpu::Wrapping;

template <class T, class Args>
void product(const Args& args, const Tensor& result) {
  BatchedProduct batch(args, result);
  multiply<Wrapping<T>>(batch);
}

constexpr DTypeSet kByRows = dtypes::floating | DType::int32 | DType::int64;

/// False, with nothing done, unless the batch suits `multiply_row_by_row`.
template <class Args>
bool multiply_scaled(const Args& args, const BatchedProduct& batch, DType dtype) {
  bool suits = false;
  if (!kByRows.contains(dtype) || is_exactly(args.alpha, 0)) return false;
  visit_dtype<kByRows>(dtype, [&]<class Given>() {
    using T = Wrapping<Given>;
    suits = has_few_short_rows<T>(batch);
    const auto [alpha, beta] = Scaling<formula::Computed<Given>>::of(args);
    if (suits) multiply_row_by_row<T>(batch, {static_cast<Sum<T>>(alpha), static_cast<Sum<T>>(beta)});
  });
  return suits;
}

/// Other factors cost the decomposition two passes over the result, which is little beside all but a tiny product.
template <class Args>
Outcome product_and_sum(const Args& args, const Tensor& result) {
  BatchedProduct batch(args, result);
  if (!is_unscaled(args)) return multiply_scaled(args, batch, result.dtype()) ? Outcome::done : Outcome::declined;
  multiply_as(result.dtype(), batch);
  return Outcome::done;
}

}  // namespace

void multiply_as(DType dtype, BatchedProduct& batch) {
  visit_dtype<args::matmul::kDTypes>(dtype, [&]<class T>() { multiply<Wrapping<T>>(batch); });
}

}  // namespace opdock::gemm::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  for_each_dtype<args::matmul::kDTypes>([&]<class T>() {
    registrar.add_kernel<gemm::product<T, args::matmul>>(dtype_of<T>, options);
    registrar.add_kernel<gemm::product<T, args::linear>>(dtype_of<T>, options);
  });
  registrar.add_kernel<gemm::product_and_sum<args::addmm>>(args::addmm::kDTypes, options);
  registrar.add_kernel<gemm::product_and_sum<args::baddbmm>>(args::baddbmm::kDTypes, options);
  add_fuser<gemm::fuse_products>(registrar, {.priority = 0});
}
