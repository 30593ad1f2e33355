/* `relu` and `square` on the CPU, the op `faulty::twice`, and the device `bare`. All is right until FAULT is set. */
#include <math.h>
#include <opdock/args.h>
#include <opdock/plugin.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "fault.h"

static void* volatile lost;

/* ---- Kernels ---- */

static OpdockStatus misbehave(OpdockTensor* input) {
  if (has("crash")) (void)raise(SIGSEGV);
  if (has("exit")) _exit(0);
  while (has("hang")) pause();
  if (has("leak")) lost = malloc(8);
  if (has("kept-tensor")) opdock_api->tensor_retain(input);
  if (has("chatter")) (void)puts("chatter");
  if (has("error")) return opdock_api->fail(OPDOCK_DEVICE_ERROR, "<b>&\"\x01\xff]]>");
  return has("declines") ? OPDOCK_DECLINED : OPDOCK_OK;
}

static OpdockStatus relu(const OpdockKernelCall* call) {
  const OpdockStatus status = misbehave(call->args[0].as.tensor);
  if (status != OPDOCK_OK) return status;
  float* input = call->args[0].as.tensor->data;
  float* result = call->results[0]->data;
  const int64_t count = call->results[0]->numel;
  const int loses_nan = has("nan");
  for (int64_t i = 0; i < count - has("unwritten"); ++i) {
    result[i] = input[i] > 0 || (isnan(input[i]) && !loses_nan) ? input[i] : 0;
  }
  if (has("value") || (has("large") && count > 100000)) result[count - 1] += 0.001F;
  if (has("overrun")) result[count] = 0;
  if (has("input")) input[0] = 7;
  return OPDOCK_OK;
}

static OpdockStatus square(const OpdockKernelCall* call) {
  const float* input = call->args[0].as.tensor->data;
  float* result = call->results[0]->data;
  for (int64_t i = 0; i < call->results[0]->numel; ++i) result[i] = input[i] * input[i];
  return OPDOCK_OK;
}

/* ---- An outside op, with a decomposition, an example and a kernel ---- */

static OpdockStatus twice(const OpdockKernelCall* call) {
  const float* input = call->args[0].as.tensor->data;
  float* result = call->results[0]->data;
  const float factor = has("formula") ? 2.00001F : 2;
  for (int64_t i = 0; i < call->results[0]->numel; ++i) result[i] = factor * input[i];
  return OPDOCK_OK;
}

static OpdockStatus twice_by_add(const OpdockValue* args, OpdockValue* results) {
  const OpdockOp* add = NULL;
  const OpdockStatus status = opdock_api->find_op("add", &add);
  return status == OPDOCK_OK ? opdock_api->call(add, (OpdockValue[]){args[0], args[0]}, 2, results) : status;
}

#define TWICE_SCHEMA "faulty::twice(Tensor input) -> Tensor"

static OpdockStatus add_twice(OpdockRegistrar* registrar) {
  static const OpdockArgDef input = {.struct_size = sizeof input, .name = "input"};
  static const OpdockArgDef result = {.struct_size = sizeof result, .name = ""};
  static const char* const uses[] = {"add", NULL};
  static OpdockOpDef op = {
      .struct_size = sizeof op,
      .flags = OPDOCK_OP_ELEMENTWISE | OPDOCK_OP_HAS_OUT,
      .name = "faulty::twice",
      .signature = "(Tensor input) -> Tensor",
      .schema = TWICE_SCHEMA,
      .doc = "Doubles each element.",
      .args = &input,
      .results = &result,
      .arg_count = 1,
      .result_count = 1,
      .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32) | OPDOCK_DTYPE_BIT(OPDOCK_FLOAT64),
      .cost = 1,
      .decompose = twice_by_add,
      .uses = uses,
      .checking = "{\"examples\": [{\"input\": [0.33333, \"inf\"], \"result\": [0.6667, \"inf\"]}]}"};
  if (has("example")) op.checking = "{\"examples\": [{\"input\": [1.0, 2.0], \"result\": [2.0, 5.0]}]}";
  if (has("bound")) op.checking = "{\"bound\": {\"ulps\": 1}}";
  return registrar->add_op(registrar, &op);
}

/* ---- A device with no kernels ---- */

static OpdockStatus allocate(const OpdockStream* stream, size_t bytes, void** memory) {
  (void)stream;
  *memory = calloc(bytes + 1, 1);
  return *memory != NULL ? OPDOCK_OK : opdock_api->fail(OPDOCK_MEMORY_ERROR, "the device is full");
}

static void release(const OpdockStream* stream, void* memory, size_t bytes) {
  (void)stream;
  (void)bytes;
  if (!has("no-free")) free(memory);
}

static OpdockStatus copy(const OpdockStream* stream, void* to, const void* from, size_t bytes, int32_t direction) {
  (void)stream;
  if (has("short-copy") && direction == OPDOCK_COPY_ON_DEVICE) --bytes;
  if (has("long-copy") && direction == OPDOCK_COPY_TO_HOST) ++bytes;
  memcpy(to, from, bytes);
  return OPDOCK_OK;
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  if (has("crash-at-load")) (void)raise(SIGSEGV);
  if (has("no-hardware")) return opdock_api->fail(OPDOCK_DEVICE_ERROR, "no card is fitted");
  if (has("empty")) return OPDOCK_OK;
  const OpdockDeviceDef device = {
      .struct_size = sizeof device, .name = "bare", .count = 1, .allocate = allocate, .free = release, .copy = copy};
  OpdockKernelDef kernels[] = {
      {.schema = has("stale") ? "relu(Tensor input, int n) -> Tensor" : OPDOCK_SCHEMA_RELU,
       .run = relu,
       .takes = has("strides") ? OPDOCK_TAKES_STRIDED_ARGS : 0},
      {.schema = OPDOCK_SCHEMA_SQUARE, .run = square},
      {.schema = TWICE_SCHEMA, .run = twice},
  };
  OpdockStatus status = registrar->add_device(registrar, &device);
  if (status == OPDOCK_OK) status = add_twice(registrar);
  for (size_t i = 0; status == OPDOCK_OK && i < sizeof kernels / sizeof *kernels; ++i) {
    kernels[i].struct_size = sizeof(OpdockKernelDef);
    kernels[i].device = "cpu";
    kernels[i].dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32);
    kernels[i].priority = has("outranked") ? -1 : 20;
    status = registrar->add_kernel(registrar, &kernels[i]);
  }
  return status;
}

OPDOCK_PLUGIN("faulty", "1.0", OPDOCK_SERVES_DEVICES("cpu bare") OPDOCK_DEFINES_NAMESPACES("faulty"), initialise)
