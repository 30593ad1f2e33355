// The vendor's matrix product, in the column-major terms of BLAS.
#pragma once

#include <complex>
#include <cstdint>
#include <opdock/gpu/queue.hpp>

namespace opdock::gpu {

struct GemmMatrix {
  const void* data;
  std::int64_t leading;       ///< the stride between stored columns, which is at least their length
  std::int64_t batch_stride;  ///< zero or more
  bool transposed;            ///< never for `c` and `d`
};

/// d = alpha * a * b + beta * c + bias, for each of a batch. Every size is from 1 to 2^31 - 1.
struct Gemm {
  DType dtype;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  std::int64_t batch;
  GemmMatrix a;
  GemmMatrix b;
  GemmMatrix c;      ///< may be `d`, and is not read if `beta` is zero
  GemmMatrix d;      ///< is written
  const void* bias;  ///< null, or for a real dtype one adjacent element for each row
  std::complex<double> alpha;
  std::complex<double> beta;
};

/// Whether the vendor has a library for `dtype`.
bool has_gemm(const Queue& queue, DType dtype);

/// False, with nothing queued, if it has no way to compute this. Half types are summed in float32 and rounded once.
bool gemm(const Queue& queue, const Gemm& call);

}  // namespace opdock::gpu
