/* Elementwise ops. Their operands come in the result's shape and the kernel's dtype. */
#include <math.h>
#include <opdock/args.h>

#include "kernels.h"

typedef enum { ADD, SUB, MUL, DIV, MAXIMUM, EXP, SQRT, ERFC, FMOD, LE, WHERE } Operation;

typedef struct {
  Operation operation;
  OpdockDType dtype;
  const void* operands[3]; /* the last of the op's own stands for any that it lacks */
  void* result;
  int64_t count;
  float alpha;
} Map;

static float apply(const Map* map, float a, float b) {
  switch (map->operation) {
    case ADD: return fmaf(map->alpha, b, a);
    case SUB: return fmaf(-map->alpha, b, a);
    case MUL: return a * b;
    case DIV: return a / b;
    case MAXIMUM: return larger(a, b);
    case EXP: return expf(a);
    case SQRT: return sqrtf(a);
    default: return erfcf(a);
  }
}

static const char* map_floats(const void* parameters) {
  const Map* map = parameters;
  const float* a = npu_reach(map->operands[0]);
  const float* b = npu_reach(map->operands[1]);
  float* result = npu_reach(map->result);
  for (int64_t i = 0; i < map->count; ++i) result[i] = apply(map, a[i], b[i]);
  return NULL;
}

/* Its error reaches the host at the next synchronisation. */
static const char* map_remainders(const void* parameters) {
  const Map* map = parameters;
  const int32_t* a = npu_reach(map->operands[0]);
  const int32_t* b = npu_reach(map->operands[1]);
  int32_t* result = npu_reach(map->result);
  for (int64_t i = 0; i < map->count; ++i) {
    if (b[i] == 0) return "fmod: integer division by zero";
    result[i] = b[i] == -1 ? 0 : a[i] % b[i];
  }
  return NULL;
}

static const char* compare(const void* parameters) {
  const Map* map = parameters;
  const void* a = npu_reach(map->operands[0]);
  const void* b = npu_reach(map->operands[1]);
  uint8_t* result = npu_reach(map->result);
  for (int64_t i = 0; i < map->count; ++i) {
    result[i] = map->dtype == OPDOCK_FLOAT32 ? ((const float*)a)[i] <= ((const float*)b)[i]
                                             : ((const int64_t*)a)[i] <= ((const int64_t*)b)[i];
  }
  return NULL;
}

static const char* choose_floats(const void* parameters) {
  const Map* map = parameters;
  const uint8_t* condition = npu_reach(map->operands[0]);
  const float* a = npu_reach(map->operands[1]);
  const float* b = npu_reach(map->operands[2]);
  float* result = npu_reach(map->result);
  for (int64_t i = 0; i < map->count; ++i) result[i] = condition[i] != 0 ? a[i] : b[i];
  return NULL;
}

typedef struct {
  Operation operation;
  int operand_count;
  NpuCommand command;
} Recipe;

static OpdockStatus elementwise(const OpdockKernelCall* call) {
  const Recipe* recipe = call->context;
  const OpdockTensor* result = call->results[0];
  Map map = {.operation = recipe->operation, .dtype = call->dtype, .result = result->data, .count = result->numel};
  for (int slot = 0; slot < 3; ++slot) {
    map.operands[slot] = call->args[slot < recipe->operand_count ? slot : recipe->operand_count - 1].as.tensor->data;
  }
  if (map.operation == ADD || map.operation == SUB) {
    const OpdockValue* alpha = opdock_add_unpack(call->args).alpha;
    map.alpha = alpha->kind == OPDOCK_VALUE_FLOAT ? (float)alpha->as.real : (float)alpha->as.integer;
  }
  return submit(call->stream, recipe->command, &map, sizeof map);
}

OpdockStatus register_elementwise(OpdockRegistrar* registrar) {
  static Recipe recipes[] = {
      {ADD, 2, map_floats},      {SUB, 2, map_floats}, {MUL, 2, map_floats},      {DIV, 2, map_floats},
      {MAXIMUM, 2, map_floats},  {EXP, 1, map_floats}, {SQRT, 1, map_floats},     {ERFC, 1, map_floats},
      {FMOD, 2, map_remainders}, {LE, 2, compare},     {WHERE, 3, choose_floats},
  };
  OpdockKernelDef kernels[] = {
      {.schema = OPDOCK_SCHEMA_ADD, .dtypes = FLOATS, .run = elementwise, .context = &recipes[ADD]},
      {.schema = OPDOCK_SCHEMA_SUB, .dtypes = FLOATS, .run = elementwise, .context = &recipes[SUB]},
      {.schema = OPDOCK_SCHEMA_MUL, .dtypes = FLOATS, .run = elementwise, .context = &recipes[MUL]},
      {.schema = OPDOCK_SCHEMA_DIV, .dtypes = FLOATS, .run = elementwise, .context = &recipes[DIV]},
      {.schema = OPDOCK_SCHEMA_MAXIMUM, .dtypes = FLOATS, .run = elementwise, .context = &recipes[MAXIMUM]},
      {.schema = OPDOCK_SCHEMA_EXP, .dtypes = FLOATS, .run = elementwise, .context = &recipes[EXP]},
      {.schema = OPDOCK_SCHEMA_SQRT, .dtypes = FLOATS, .run = elementwise, .context = &recipes[SQRT]},
      {.schema = OPDOCK_SCHEMA_ERFC, .dtypes = FLOATS, .run = elementwise, .context = &recipes[ERFC]},
      {.schema = OPDOCK_SCHEMA_FMOD, .dtypes = INTS, .run = elementwise, .context = &recipes[FMOD]},
      {.schema = OPDOCK_SCHEMA_LE, .dtypes = FLOATS | LONGS, .run = elementwise, .context = &recipes[LE]},
      {.schema = OPDOCK_SCHEMA_WHERE, .dtypes = FLOATS, .run = elementwise, .context = &recipes[WHERE]},
  };
  return add_kernels(registrar, kernels, sizeof kernels / sizeof *kernels);
}
