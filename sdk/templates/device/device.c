/* The device `acme`. Its memory is the host's until you put your driver's calls in these functions. */
#include <opdock/args.h>
#include <opdock/plugin.h>
#include <stdlib.h>
#include <string.h>

/* ---- With these three, the device runs every op by falling back to the CPU ---- */

static OpdockStatus allocate(const OpdockStream* stream, size_t bytes, void** memory) {
  (void)stream; /* stream->device.index says which of the devices is meant */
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
  (void)direction; /* OPDOCK_COPY_TO_DEVICE, OPDOCK_COPY_TO_HOST or OPDOCK_COPY_ON_DEVICE */
  memcpy(to, from, bytes);
  return OPDOCK_OK;
}

/* ---- Each kernel spares its op that round trip, and so the ops that decompose into it ---- */

/* Operands come as contiguous tensors on the device, in the result's shape and dtype. */
static OpdockStatus mul(const OpdockKernelCall* call) {
  const opdock_mul_args args = opdock_mul_unpack(call->args);
  const float* input = args.input->data;
  const float* other = args.other->data;
  float* result = call->results[0]->data;
  for (int64_t i = 0; i < call->results[0]->numel; ++i) result[i] = input[i] * other[i];
  return OPDOCK_OK;
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  const OpdockDeviceDef device = {
      .struct_size = sizeof device,
      .name = "acme",
      .count = 1,
      .allocate = allocate,
      .free = release,
      .copy = copy,
  };
  OpdockKernelDef kernels[] = {
      {.schema = OPDOCK_SCHEMA_MUL, .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32), .run = mul},
  };
  OpdockStatus status = registrar->add_device(registrar, &device);
  for (size_t i = 0; status == OPDOCK_OK && i < sizeof kernels / sizeof *kernels; ++i) {
    kernels[i].struct_size = sizeof(OpdockKernelDef);
    kernels[i].device = device.name;
    status = registrar->add_kernel(registrar, &kernels[i]);
  }
  return status;
}

OPDOCK_PLUGIN("acme", "0.1.0", OPDOCK_SERVES_DEVICES("acme"), initialise)
