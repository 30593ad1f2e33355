/* Defines rebuilt::answer, which fills its result with the number of this plugin's build. */
#include <opdock/plugin.h>
#include <string.h>

int answer(void);

static OpdockStatus fill(const void* const* inputs, void* output, int64_t count, const OpdockValue* args,
                         uint32_t hints) {
  (void)inputs, (void)args, (void)hints;
  memset(output, answer(), (size_t)count);
  return OPDOCK_OK;
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  static const OpdockArgDef tensor = {.struct_size = sizeof tensor, .type = OPDOCK_TYPE_TENSOR, .name = "input"};
  static const OpdockOpDef op = {.struct_size = sizeof op,
                                 .flags = OPDOCK_OP_ELEMENTWISE,
                                 .name = "rebuilt::answer",
                                 .signature = "(Tensor input) -> Tensor",
                                 .schema = "rebuilt::answer(Tensor input) -> Tensor",
                                 .doc = "",
                                 .args = &tensor,
                                 .results = &tensor,
                                 .arg_count = 1,
                                 .result_count = 1,
                                 .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_UINT8)};
  const OpdockKernelDef kernel = {
      .struct_size = sizeof kernel, .schema = op.schema, .device = "cpu", .dtypes = op.dtypes, .block = fill};
  registrar->add_op(registrar, &op);
  return registrar->add_kernel(registrar, &kernel);
}

OPDOCK_PLUGIN("rebuilt", "1.0",
              OPDOCK_SERVES_DEVICES("cpu") OPDOCK_SERVES_OPS("rebuilt::") OPDOCK_DEFINES_NAMESPACES("rebuilt"),
              initialise)
