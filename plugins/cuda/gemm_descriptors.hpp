// A product in cuBLASLt's terms. Making these needs no device.
#pragma once

#include <cstdint>

#include "cublas_lt.hpp"
#include "gemm_alignment.hpp"
#include "library/gemm.hpp"

namespace opdock::gpu {

inline cudaDataType cuda_type_of(DType dtype) {
  switch (dtype) {
    case DType::float16: return CUDA_R_16F;
    case DType::bfloat16: return CUDA_R_16BF;
    case DType::float32: return CUDA_R_32F;
    case DType::float64: return CUDA_R_64F;
    case DType::complex64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

/// They own nothing, and so are never destroyed.
class GemmDescriptors {
 public:
  /// What NVIDIA recommends for Hopper. An algorithm gets only what it asks for.
  static constexpr std::uint64_t kMostWorkspaceBytes = 32 << 20;

  GemmDescriptors(const CublasLt& library, const Gemm& call) : library_(library) {
    describe(a, call, call.a, call.rows, call.depth);
    describe(b, call, call.b, call.depth, call.columns);
    describe(c, call, call.c, call.rows, call.columns);
    describe(d, call, call.d, call.rows, call.columns);

    const auto compute = real_part(call.dtype) == DType::float64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    check(library.init_operation(&operation, sizeof(operation), compute, cuda_type_of(widened(call.dtype))));
    set<std::int32_t>(CUBLASLT_MATMUL_DESC_TRANSA, call.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    set<std::int32_t>(CUBLASLT_MATMUL_DESC_TRANSB, call.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (call.bias != nullptr) {
      set<std::uint32_t>(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      set_bias(call.bias);
    }

    check(library.init_preference(&preference, sizeof(preference)));
    set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMostWorkspaceBytes);
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(call.a, call.dtype));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(call.b, call.dtype));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(call.c, call.dtype));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(call.d, call.dtype));
    set<std::uint64_t>(CUBLASLT_MATMUL_PREF_IMPL_MASK,
                       ~(CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32 | CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_16F |
                         CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN));
    // The other ways to split the depth keep the partial sums in the result's dtype.
    if (is_half(call.dtype)) {
      set<std::uint32_t>(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    }
  }
  GemmDescriptors(const GemmDescriptors&) = delete;
  GemmDescriptors& operator=(const GemmDescriptors&) = delete;
  ~GemmDescriptors() = default;

  void set_bias(const void* bias) { set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias); }

  cublasLtMatrixLayoutOpaque_t a{};
  cublasLtMatrixLayoutOpaque_t b{};
  cublasLtMatrixLayoutOpaque_t c{};
  cublasLtMatrixLayoutOpaque_t d{};
  cublasLtMatmulDescOpaque_t operation{};
  cublasLtMatmulPreferenceOpaque_t preference{};

 private:
  void check(cublasStatus_t status) const { library_.check(status, "describing a product"); }

  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    check(library_.set_in_operation(&operation, attribute, static_cast<const void*>(&value), sizeof(T)));
  }
  template <class T>
  void set(cublasLtMatmulPreferenceAttributes_t attribute, T value) {
    check(library_.set_in_preference(&preference, attribute, &value, sizeof(T)));
  }

  /// A layout has the sizes of the matrix as it is stored.
  void describe(cublasLtMatrixLayoutOpaque_t& layout, const Gemm& call, const GemmMatrix& matrix, std::int64_t rows,
                std::int64_t columns) const {
    check(library_.init_layout(&layout, sizeof(layout), cuda_type_of(call.dtype), matrix.transposed ? columns : rows,
                               matrix.transposed ? rows : columns, matrix.leading));
    if (call.batch == 1) return;
    const auto count = static_cast<std::int32_t>(call.batch);
    check(library_.set_in_layout(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof(count)));
    check(library_.set_in_layout(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &matrix.batch_stride,
                                 sizeof(matrix.batch_stride)));
  }

  const CublasLt& library_;
};

}  // namespace opdock::gpu
