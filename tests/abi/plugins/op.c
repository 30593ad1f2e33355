/* An op with a decomposition and a block kernel, as ABI 1 first had them. */
#include <opdock/plugin.h>

#define SCHEMA "old_op::twice(Tensor input) -> Tensor"

static OpdockStatus twice_by_adding(const OpdockValue* args, OpdockValue* results) {
  const OpdockOp* add = NULL;
  const OpdockStatus status = opdock_api->find_op("add", &add);
  const OpdockValue operands[] = {args[0], args[0]};
  return status == OPDOCK_OK ? opdock_api->call(add, operands, 2, results) : status;
}

static OpdockStatus twice(const void* const* inputs, void* output, int64_t count, const OpdockValue* args,
                          uint32_t hints) {
  (void)args;
  (void)hints;
  for (int64_t i = 0; i < count; ++i) ((float*)output)[i] = 2 * ((const float*)inputs[0])[i];
  return OPDOCK_OK;
}

static const OpdockArgDef kInput = {.struct_size = sizeof kInput, .type = OPDOCK_TYPE_TENSOR, .name = "input"};
static const OpdockArgDef kResult = {.struct_size = sizeof kResult, .type = OPDOCK_TYPE_TENSOR, .name = ""};
static const char* const kUses[] = {"add", NULL};
static const char* const kAliases[] = {NULL};
static const OpdockOpDef kTwice = {
    .struct_size = sizeof kTwice,
    .flags = OPDOCK_OP_ELEMENTWISE | OPDOCK_OP_HAS_OUT | OPDOCK_OP_HAS_IN_PLACE,
    .name = "old_op::twice",
    .signature = "(Tensor input) -> Tensor",
    .schema = SCHEMA,
    .doc = "Doubles each element.",
    .args = &kInput,
    .results = &kResult,
    .arg_count = 1,
    .result_count = 1,
    .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32) | OPDOCK_DTYPE_BIT(OPDOCK_FLOAT64),
    .cost = 1,
    .decompose = twice_by_adding,
    .uses = kUses,
    .aliases = kAliases,
    .checking = "{\"examples\": [{\"input\": [1.5], \"result\": [3.0]}]}",
};

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  const OpdockKernelDef kernel = {.struct_size = sizeof kernel,
                                  .schema = SCHEMA,
                                  .device = "cpu",
                                  .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32),
                                  .block = twice};
  const OpdockStatus status = registrar->add_op(registrar, &kTwice);
  return status == OPDOCK_OK ? registrar->add_kernel(registrar, &kernel) : status;
}

OPDOCK_PLUGIN("old_op", "1.0", OPDOCK_SERVES_DEVICES("cpu") OPDOCK_DEFINES_NAMESPACES("old_op"), initialise)
