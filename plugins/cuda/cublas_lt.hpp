// cuBLASLt, opened when the first large product needs it: linking it would slow the loading of the whole plugin.
#pragma once

#include <cublasLt.h>
#include <dlfcn.h>
#include <opdock/plugin.h>

#include <opdock/error.hpp>

namespace opdock::gpu {

class CublasLt {
  void* library_ = dlopen("libcublasLt.so." OPDOCK_TEXT(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);

  template <class Function>
  Function* find(const char* name) const {
    if (library_ == nullptr) return nullptr;
    void* const address = dlsym(library_, name);
    if (address == nullptr) fail<DeviceError>("the cuBLASLt that was found lacks ", name);
    return reinterpret_cast<Function*>(address);
  }

 public:
  /// Null if it is not installed. It is never closed.
  static const CublasLt* get() {
    static const CublasLt library;
    return library.library_ != nullptr ? &library : nullptr;
  }

  void check(cublasStatus_t status, const char* action) const {
    if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<MemoryError>("cuBLASLt has no memory for ", action);
    if (status != CUBLAS_STATUS_SUCCESS) fail<DeviceError>("cuBLASLt failed in ", action, ": ", status_text(status));
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is the name that is declared
#define OPDOCK_IMPORT(member, name) decltype(&(name)) member = find<decltype(name)>(#name)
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
#undef OPDOCK_IMPORT
};

}  // namespace opdock::gpu
