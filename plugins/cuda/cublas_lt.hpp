// cuBLASLt, opened when the first large product needs it.
#pragma once

#include <cublasLt.h>
#include <opdock/plugin.h>

#include <opdock/error.hpp>

#include "opened_library.hpp"

namespace opdock::gpu {

class CublasLt : public OpenedLibrary<CublasLt> {
 public:
  static constexpr const char* kFile = "libcublasLt.so." OPDOCK_TEXT(CUBLAS_VER_MAJOR);

  void check(cublasStatus_t status, const char* action) const {
    if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<MemoryError>("cuBLASLt has no memory for ", action);
    if (status != CUBLAS_STATUS_SUCCESS) fail<DeviceError>("cuBLASLt failed in ", action, ": ", status_text(status));
  }

  OPDOCK_IMPORT(status_text, cublasLtGetStatusString);
  OPDOCK_IMPORT(create, cublasLtCreate);
  OPDOCK_IMPORT(init_layout, cublasLtMatrixLayoutInit_internal);
  OPDOCK_IMPORT(set_in_layout, cublasLtMatrixLayoutSetAttribute);
  OPDOCK_IMPORT(init_operation, cublasLtMatmulDescInit_internal);
  OPDOCK_IMPORT(set_in_operation, cublasLtMatmulDescSetAttribute);
  OPDOCK_IMPORT(init_preference, cublasLtMatmulPreferenceInit_internal);
  OPDOCK_IMPORT(set_in_preference, cublasLtMatmulPreferenceSetAttribute);
  OPDOCK_IMPORT(find_algorithms, cublasLtMatmulAlgoGetHeuristic);
  OPDOCK_IMPORT(multiply, cublasLtMatmul);
};

}  // namespace opdock::gpu
