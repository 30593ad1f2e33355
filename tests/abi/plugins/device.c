/* A device with one kernel, as ABI 1 first had them. */
#include <opdock/plugin.h>
#include <stdlib.h>
#include <string.h>

static OpdockStatus allocate(const OpdockStream* stream, size_t bytes, void** memory) {
  (void)stream;
  *memory = malloc(bytes);
  return *memory != NULL ? OPDOCK_OK : opdock_api->fail(OPDOCK_MEMORY_ERROR, "the device is full");
}

static void release(const OpdockStream* stream, void* memory, size_t bytes) {
  (void)stream;
  (void)bytes;
  free(memory);
}

static OpdockStatus copy(const OpdockStream* stream, void* to, const void* from, size_t bytes, int32_t direction) {
  (void)stream;
  (void)direction;
  memcpy(to, from, bytes);
  return OPDOCK_OK;
}

static OpdockStatus multiply(const OpdockKernelCall* call) {
  const float* input = call->args[0].as.tensor->data;
  const float* other = call->args[1].as.tensor->data;
  float* result = call->results[0]->data;
  for (int64_t i = 0; i < call->results[0]->numel; ++i) result[i] = input[i] * other[i];
  return OPDOCK_OK;
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  const OpdockDeviceDef device = {
      .struct_size = sizeof device, .count = 1, .name = "old", .allocate = allocate, .free = release, .copy = copy};
  const OpdockKernelDef kernel = {.struct_size = sizeof kernel,
                                  .schema = "mul(Operand input, Operand other) -> Tensor",
                                  .device = device.name,
                                  .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32),
                                  .run = multiply};
  const OpdockStatus status = registrar->add_device(registrar, &device);
  return status == OPDOCK_OK ? registrar->add_kernel(registrar, &kernel) : status;
}

OPDOCK_PLUGIN("old_device", "1.0", OPDOCK_SERVES_DEVICES("old"), initialise)
