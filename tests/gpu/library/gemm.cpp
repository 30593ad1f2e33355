// The device with warps of 32 has a BLAS, as CUDA does, and the other has none, as HIP does not.
#include "library/gemm.hpp"

#include <complex>
#include <cstdint>
#include <opdock/gpu/elements.hpp>

#include "enqueue.hpp"

namespace opdock::gpu {
namespace {

void check_layout(const GemmMatrix& matrix, std::int64_t rows, std::int64_t columns) {
  if (matrix.leading < (matrix.transposed ? columns : rows) || matrix.batch_stride < 0) {
    fail<PluginError>("BLAS takes no such matrix: ", rows, " by ", columns, ", led by ", matrix.leading);
  }
}

template <class T>
void multiply(const Gemm& call) {
  using Exact = std::conditional_t<kIsComplex<T>, Complex<double>, double>;
  const auto at = [](const GemmMatrix& matrix, std::int64_t index, std::int64_t row, std::int64_t column) {
    const std::int64_t offset = matrix.transposed ? row * matrix.leading + column : row + column * matrix.leading;
    return static_cast<T*>(const_cast<void*>(matrix.data)) + index * matrix.batch_stride + offset;
  };
  const auto scaled = [](std::complex<double> factor, Exact term) {
    return factor == 1.0 ? term : convert<Exact>(Complex(factor.real(), factor.imag())) * term;
  };
  for (std::int64_t element = 0; element < call.batch * call.rows * call.columns; ++element) {
    const std::int64_t row = element % call.rows;
    const std::int64_t column = element / call.rows % call.columns;
    const std::int64_t index = element / call.rows / call.columns;
    Exact sum = 0;
    for (std::int64_t step = 0; step < call.depth; ++step) {
      sum += convert<Exact>(*at(call.a, index, row, step)) * convert<Exact>(*at(call.b, index, step, column));
    }
    sum = scaled(call.alpha, sum);
    if (call.beta != 0.0) sum += scaled(call.beta, convert<Exact>(*at(call.c, index, row, column)));
    if (call.bias != nullptr) sum += convert<Exact>(static_cast<const T*>(call.bias)[row]);
    *at(call.d, index, row, column) = convert<T>(sum);
  }
}

}  // namespace

bool has_gemm(const Queue& queue, DType dtype) {
  return queue.warp_size() == kMinWarpSize && category(dtype) >= Category::floating;
}

bool gemm(const Queue& queue, const Gemm& call) {
  check_layout(call.a, call.rows, call.depth);
  check_layout(call.b, call.depth, call.columns);
  check_layout(call.c, call.rows, call.columns);
  check_layout(call.d, call.rows, call.columns);
  if (call.c.transposed || call.d.transposed) fail<PluginError>("BLAS takes no transposed result");
  // A real library declines some calls, and some only with a bias.
  if (call.depth % 8 == 7 || (call.bias != nullptr && call.rows % 4 == 3)) return false;
  visit_stored<dtypes::floating | dtypes::complex>(call.dtype,
                                                   [&]<class T>() { enqueue(queue, [call] { multiply<T>(call); }); });
  return true;
}

}  // namespace opdock::gpu
