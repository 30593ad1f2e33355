/* A kernel for a built-in op, as ABI 1 first had them. */
#include <opdock/plugin.h>

static OpdockStatus negate(const OpdockKernelCall* call) {
  const float* input = call->args[0].as.tensor->data;
  float* result = call->results[0]->data;
  for (int64_t i = 0; i < call->results[0]->numel; ++i) result[i] = -input[i];
  return OPDOCK_OK;
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  const OpdockKernelDef kernel = {.struct_size = sizeof kernel,
                                  .schema = "neg(Tensor input) -> Tensor",
                                  .device = "cpu",
                                  .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32),
                                  .priority = 20,
                                  .run = negate};
  return registrar->add_kernel(registrar, &kernel);
}

OPDOCK_PLUGIN("old_kernel", "1.0", OPDOCK_SERVES_DEVICES("cpu") OPDOCK_SERVES_OPS("neg"), initialise)
