/* A few kernels, from which decompositions make many more ops: enough for ResNet-18 and GPT-2.
 *
 * A call is only borrowed, so each kernel copies what its command needs. Unless a kernel says that it takes strides,
 * the core hands it contiguous tensors. */
#ifndef NPU_KERNELS_H
#define NPU_KERNELS_H

#include <math.h>

#include "../plugin.h"

enum {
  BOOLS = OPDOCK_DTYPE_BIT(OPDOCK_BOOL),
  INTS = OPDOCK_DTYPE_BIT(OPDOCK_INT32),
  LONGS = OPDOCK_DTYPE_BIT(OPDOCK_INT64),
  FLOATS = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32)
};

static inline float larger(float a, float b) { return isnan(a) || a > b || (a == b && signbit(b)) ? a : b; }

/* Fills in the fields that all kernels share. */
static inline OpdockStatus add_kernels(OpdockRegistrar* registrar, OpdockKernelDef* kernels, size_t count) {
  OpdockStatus status = OPDOCK_OK;
  for (size_t index = 0; status == OPDOCK_OK && index < count; ++index) {
    kernels[index].struct_size = sizeof(OpdockKernelDef);
    kernels[index].device = "npu";
    status = registrar->add_kernel(registrar, &kernels[index]);
  }
  return status;
}

#endif
