// `matmul`, `linear`, `addmm` and `baddbmm`, and their fuser.
#include <opdock/args/linalg.hpp>
#include <opdock/families/matrix_product.hpp>
#include <opdock/plugin.hpp>

#include <type_traits>

#include "gemm/fused.hpp"
#include "gemm/gemm.hpp"
#include "gemm/multiply.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {
namespace {

template <class T>
OPDOCK_LANEWISE void multiply_stored(BatchedProduct& batch) {
  if constexpr (std::is_integral_v<T>) {
    multiply<std::make_unsigned_t<T>>(batch);
  } else {
    multiply<T>(batch);
  }
}

template <class T, class Args>
void product(const Args& args, const Tensor& result) {
  BatchedProduct batch(args, result);
  multiply_stored<T>(batch);
}

/// Other factors cost the decomposition two passes over the result, which is little beside the product.
template <class Args>
Outcome product_and_sum(const Args& args, const Tensor& result) {
  if (!is_unscaled(args)) return Outcome::declined;
  BatchedProduct batch(args, result);
  multiply_as(result.dtype(), batch);
  return Outcome::done;
}

}  // namespace

void multiply_as(DType dtype, BatchedProduct& batch) {
  visit_dtype<args::matmul::kDTypes>(dtype, [&]<class T>() { multiply_stored<T>(batch); });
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
