/* `to_dense` of CSR tensors on the CPU, and for int32 COO ones a kernel that only declines. All is right until FAULT is
 * set.
 */
#include <opdock/args.h>
#include <opdock/plugin.h>

#include "fault.h"

static int64_t index_at(const OpdockTensor* indices, int64_t position) {
  const int is_narrow = indices->dtype == OPDOCK_INT32;
  if (is_narrow && has("narrow")) return 0;
  return is_narrow ? ((const int32_t*)indices->data)[position] : ((const int64_t*)indices->data)[position];
}

static OpdockStatus csr_to_dense(const OpdockKernelCall* call) {
  const OpdockTensor* input = opdock_to_dense_sparse_unpack(call->args).input;
  const OpdockSparseParts* parts = opdock_api->sparse_parts(input);
  float* values = parts->values->data;
  for (int64_t row = 0; row < input->shape[0]; ++row) {
    float* result = (float*)call->results[0]->data + (row * input->shape[1]);
    const int64_t first = index_at(parts->row_starts, row);
    const int64_t end = index_at(parts->row_starts, row + 1);
    if (first == end && has("empty-row")) continue;
    memset(result, 0, input->shape[1] * sizeof *result);
    for (int64_t entry = first; entry < end; ++entry) result[index_at(parts->indices, entry)] = values[entry];
  }
  if (has("indices")) *(char*)parts->row_starts->data = 1;
  return OPDOCK_OK;
}

static OpdockStatus decline(const OpdockKernelCall* call) {
  if (call->args[0].as.tensor->layout == OPDOCK_LAYOUT_COO) return OPDOCK_DECLINED;
  return opdock_api->fail(OPDOCK_PLUGIN_ERROR, "the kernel for COO got another layout");
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  OpdockKernelDef kernel = {.struct_size = sizeof kernel,
                            .layout = OPDOCK_LAYOUT_COO,
                            .schema = OPDOCK_SCHEMA_TO_DENSE_SPARSE,
                            .device = "cpu",
                            .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_INT32),
                            .priority = 20,
                            .run = decline};
  const OpdockStatus status = registrar->add_kernel(registrar, &kernel);
  kernel.layout = has("tie") ? 0 : OPDOCK_LAYOUT_CSR;
  kernel.dtypes = OPDOCK_DTYPE_BIT(has("tie") ? OPDOCK_INT32 : OPDOCK_FLOAT32);
  kernel.run = csr_to_dense;
  return status == OPDOCK_OK ? registrar->add_kernel(registrar, &kernel) : status;
}

OPDOCK_PLUGIN("faulty_sparse", "1.0", OPDOCK_SERVES_DEVICES("cpu") OPDOCK_SERVES_OPS("to_dense"), initialise)
