// `matmul` and `linear`, for the products that oneDNN computes faster than the cpu plugin and as exactly.
#include <opdock/args/linalg.hpp>
#include <opdock/families/bfloat16_dots.hpp>
#include <opdock/families/matrix_product.hpp>
#include <opdock/plugin.hpp>

#include "matmul_layouts.hpp"

namespace opdock::onednn {
namespace {

template <class Args>
[[gnu::noinline]] Outcome multiply_large(const Args& args, const Tensor& result) {
  const BatchedProduct batch(args, result);
  const DType dtype = result.dtype();
  if (!is_large(batch) || !can_describe(batch)) return Outcome::declined;
  const ProductArguments arguments(batch.first);
  const bool ran = run(key_of(batch, dtype), [&] { return describe(batch, dtype); }, arguments.given());
  return ran && (dtype != DType::bfloat16 || lost_no_subnormals(args, result)) ? Outcome::done : Outcome::declined;
}

template <class Args>
Outcome multiply(const Args& args, const Tensor& result) {
  return result.numel() < kMinSize * kMinSize || !is_unscaled(args) ? Outcome::declined : multiply_large(args, result);
}

}  // namespace
}  // namespace opdock::onednn

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  // It takes every layout, so that the core makes no copy for a call that is then declined.
  const KernelOptions options{.priority = 10, .takes = kAnyStrides, .variant = onednn::instruction_set()};
  const DTypeSet served = onednn::dtypes_that_it_wins();
  if (served.empty()) return;
  registrar.add_kernel<onednn::multiply<args::matmul>>(served, options);
  registrar.add_kernel<onednn::multiply<args::linear>>(served, options);
  registrar.add_kernel<onednn::multiply<args::addmm>>(served, options);
  registrar.add_kernel<onednn::multiply<args::baddbmm>>(served, options);
}
