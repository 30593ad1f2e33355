// `matmul`, `linear`, `addmm`, `baddbmm` and `vecdot`: by the vendor's BLAS if it will, and else by the shared kernels.
#include <opdock/args/linalg.hpp>
#include <opdock/families/vector_pairs.hpp>
#include <opdock/gpu/kernel.hpp>
#include <type_traits>

#include "gemm/by_kernels.hpp"
#include "gemm/by_vendor.hpp"
#include "gemm/multiply.hpp"

namespace opdock::gpu {
namespace {

bool wants_vendor(const Queue& queue, const ScaledBatch& product) {
  return VendorProduct::is_worthwhile(product.batch) && !is_exactly(product.alpha, 0) &&
         has_gemm(queue, product.result.dtype());
}

template <class Args>
ScaledBatch scaled_batch(const Args& args, const Tensor& result) {
  if constexpr (ScaledProduct<Args>) {
    return {BatchedProduct(args, result), result, &args.input, args.alpha, args.beta};
  } else if constexpr (std::is_same_v<Args, args::linear>) {
    return {BatchedProduct(args, result), result, args.bias ? &*args.bias : nullptr};
  } else {
    return {BatchedProduct(args, result), result};
  }
}

/// Where the strides alone keep the vendor away, it is quicker to let the core copy for the next kernel.
template <class Args>
Outcome product_as_it_lies(Queue& queue, const Args& args, const Tensor& result) {
  ScaledBatch product = scaled_batch(args, result);
  const MatrixProduct<void>& first = product.batch.first;
  const bool is_worth_copying =
      std::min(first.rows, first.columns) > 4 && first.left.row_stride != 0 && first.right.column_stride != 0;
  if (is_worth_copying && wants_vendor(queue, product) && !VendorProduct(product).fits()) return Outcome::declined;
  multiply(queue, product);
  return Outcome::done;
}

template <class Args>
void contiguous_product(Queue& queue, const Args& args, const Tensor& result) {
  ScaledBatch product = scaled_batch(args, result);
  multiply(queue, product);
}

/// The decomposition would first convert half types.
void dot_products(Queue& /*queue*/, const args::vecdot& args, const Tensor& result) {
  dots_by_matmul(args.x, args.y, args.dim, result);
}

template <class Args>
void add_product(Registrar& registrar) {
  add_kernel<product_as_it_lies<Args>>(registrar, Args::kDTypes, kAnyStrides);
  add_kernel<contiguous_product<Args>>(registrar, dtypes::floating | dtypes::complex, 0, -1);
}

}  // namespace

void multiply(const Queue& queue, ScaledBatch& product) {
  if (wants_vendor(queue, product)) {
    const VendorProduct vendor(product);
    if (vendor.fits() && vendor.run(queue)) return;
  }
  KernelProduct(queue, product).run();
}

}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_product<args::matmul>(registrar);
  gpu::add_product<args::linear>(registrar);
  gpu::add_product<args::addmm>(registrar);
  gpu::add_product<args::baddbmm>(registrar);
  gpu::add_kernel<gpu::dot_products>(registrar, dtypes::floating, kAnyStrides);
}
