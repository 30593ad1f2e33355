// A plugin that is there to be loaded: 1,000 kernel functions, over 25 ops, 10 dtypes and 4 priorities.
#include <opdock/args.h>
#include <opdock/plugin.h>

#include <array>
#include <utility>

namespace {

constexpr std::array kSchemas{
    OPDOCK_SCHEMA_ABS,     OPDOCK_SCHEMA_ADD,        OPDOCK_SCHEMA_AMAX, OPDOCK_SCHEMA_CEIL, OPDOCK_SCHEMA_COS,
    OPDOCK_SCHEMA_DIV,     OPDOCK_SCHEMA_EQ,         OPDOCK_SCHEMA_ERF,  OPDOCK_SCHEMA_EXP,  OPDOCK_SCHEMA_FLOOR,
    OPDOCK_SCHEMA_GELU,    OPDOCK_SCHEMA_LAYER_NORM, OPDOCK_SCHEMA_LOG,  OPDOCK_SCHEMA_LT,   OPDOCK_SCHEMA_MATMUL,
    OPDOCK_SCHEMA_MAXIMUM, OPDOCK_SCHEMA_MUL,        OPDOCK_SCHEMA_NEG,  OPDOCK_SCHEMA_RELU, OPDOCK_SCHEMA_SIN,
    OPDOCK_SCHEMA_SOFTMAX, OPDOCK_SCHEMA_SQRT,       OPDOCK_SCHEMA_SUB,  OPDOCK_SCHEMA_SUM,  OPDOCK_SCHEMA_TANH};
constexpr int kOpCount = kSchemas.size();
constexpr int kKernelCount = 1000;

/// The comparison keeps the compiler from merging them.
template <int Number>
OpdockStatus kernel(const OpdockKernelCall* call) {
  return call->results[0]->numel == -1 - Number ? OPDOCK_VALUE_ERROR : OPDOCK_DECLINED;
}

constexpr auto kKernels = []<int... Number>(std::integer_sequence<int, Number...>) {
  return std::array<OpdockKernelFn, kKernelCount>{kernel<Number>...};
}(std::make_integer_sequence<int, kKernelCount>());

OpdockStatus initialise(OpdockRegistrar* registrar) {
  OpdockStatus status = OPDOCK_OK;
  for (int number = 0; status == OPDOCK_OK && number < kKernelCount; ++number) {
    OpdockKernelDef def{};
    def.struct_size = sizeof def;
    def.schema = kSchemas[number % kOpCount];
    def.device = "cpu";
    def.dtypes = OPDOCK_DTYPE_BIT(number / kOpCount % 10);
    def.priority = 100 + (number / kOpCount / 10);
    def.run = kKernels[number];
    status = registrar->add_kernel(registrar, &def);
  }
  return status;
}

}  // namespace

OPDOCK_PLUGIN("thousand", "1.0", OPDOCK_SERVES_DEVICES("cpu"), initialise)
