/* A device with streams whose kernels do nothing, so that a call on it costs only what the core adds to a launch. */
#include <opdock/args.h>
#include <opdock/plugin.h>
#include <stdlib.h>

static OpdockStatus allocate(const OpdockStream* stream, size_t bytes, void** memory) {
  *memory = malloc(bytes);
  return *memory != NULL ? OPDOCK_OK : opdock_api->fail(OPDOCK_MEMORY_ERROR, "out of memory");
}

static void release(const OpdockStream* stream, void* memory, size_t bytes) { free(memory); }

static OpdockStatus copy(const OpdockStream* stream, void* to, const void* from, size_t bytes, int32_t direction) {
  return OPDOCK_OK;
}

static OpdockStatus synchronize(const OpdockStream* stream) { return OPDOCK_OK; }
static OpdockStatus create_stream(const OpdockStream* stream, void** handle) { return allocate(stream, 1, handle); }
static void destroy_stream(const OpdockStream* stream) { free(stream->handle); }
static OpdockStatus idle(const OpdockKernelCall* call) { return OPDOCK_OK; }

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  const OpdockDeviceDef device = {.struct_size = sizeof device,
                                  .name = "idle",
                                  .count = 1,
                                  .allocate = allocate,
                                  .free = release,
                                  .copy = copy,
                                  .synchronize = synchronize,
                                  .create_stream = create_stream,
                                  .destroy_stream = destroy_stream};
  OpdockStatus status = registrar->add_device(registrar, &device);
  const char* schemas[] = {OPDOCK_SCHEMA_ADD, OPDOCK_SCHEMA_MUL, OPDOCK_SCHEMA_COPY_, OPDOCK_SCHEMA_SUM};
  for (size_t index = 0; index < sizeof schemas / sizeof *schemas && status == OPDOCK_OK; ++index) {
    const OpdockKernelDef kernel = {
        .struct_size = sizeof kernel,
        .schema = schemas[index],
        .device = "idle",
        .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32) | OPDOCK_DTYPE_BIT(OPDOCK_BFLOAT16),
        .takes = OPDOCK_TAKES_STRIDED_ARGS | OPDOCK_TAKES_STRIDED_RESULTS | OPDOCK_TAKES_HOST_SCALARS,
        .run = idle};
    status = registrar->add_kernel(registrar, &kernel);
  }
  return status;
}

OPDOCK_PLUGIN("idle", "1.0", OPDOCK_SERVES_DEVICES("idle"), initialise)
