// `matmul` and `linear`.
#include <opdock/args/linalg.hpp>
#include <opdock/matrix_product.hpp>
#include <opdock/plugin.hpp>

#include <type_traits>

#include "gemm/gemm.hpp"

namespace opdock {
namespace {

template <class T, class Args>
void multiply(const Args& args, const Tensor& result) {
  BatchedProduct batch(args, result);
  if constexpr (std::is_integral_v<T>) {
    gemm::multiply<std::make_unsigned_t<T>>(batch);
  } else {
    gemm::multiply<T>(batch);
  }
}

}  // namespace
}  // namespace opdock

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = OPDOCK_TAKES_STRIDED_ARGS | OPDOCK_TAKES_NEGATIVE_STRIDES |
                                       OPDOCK_TAKES_STRIDED_RESULTS};
  for_each_dtype<args::matmul::kDTypes>([&]<class T>() {
    registrar.add_kernel<multiply<T, args::matmul>>(dtype_of<T>, options);
    registrar.add_kernel<multiply<T, args::linear>>(dtype_of<T>, options);
  });
}
