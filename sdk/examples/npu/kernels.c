/* A few kernels, from which decompositions make many more ops: relu, softmax, mean, linear and others.
 *
 * A call is only borrowed, so each kernel copies what its command needs. Unless a kernel says that it takes strides,
 * the core hands it contiguous tensors. */
#include <math.h>
#include <opdock/args.h>
#include <string.h>

#include "plugin.h"

/* ---- Elementwise ops: operands come in the result's shape and dtype ---- */

typedef enum { ADD, SUB, MUL, DIV, MAXIMUM, EXP, FMOD } Operation;

typedef struct {
  Operation operation;
  const void* a;
  const void* b;
  void* result;
  int64_t count;
  float alpha;
} Map;

static float larger(float a, float b) { return isnan(a) || a > b || (a == b && signbit(b)) ? a : b; }

static float apply(const Map* map, float a, float b) {
  switch (map->operation) {
    case ADD: return fmaf(map->alpha, b, a);
    case SUB: return fmaf(-map->alpha, b, a);
    case MUL: return a * b;
    case DIV: return a / b;
    case MAXIMUM: return larger(a, b);
    default: return expf(a);
  }
}

static const char* map_floats(const void* parameters) {
  const Map* map = parameters;
  const float* a = npu_reach(map->a);
  const float* b = npu_reach(map->b);
  float* result = npu_reach(map->result);
  for (int64_t i = 0; i < map->count; ++i) result[i] = apply(map, a[i], b[i]);
  return NULL;
}

/* Its error reaches the host at the next synchronisation. */
static const char* map_remainders(const void* parameters) {
  const Map* map = parameters;
  const int32_t* a = npu_reach(map->a);
  const int32_t* b = npu_reach(map->b);
  int32_t* result = npu_reach(map->result);
  for (int64_t i = 0; i < map->count; ++i) {
    if (b[i] == 0) return "fmod: integer division by zero";
    result[i] = b[i] == -1 ? 0 : a[i] % b[i];
  }
  return NULL;
}

static OpdockStatus elementwise(const OpdockKernelCall* call) {
  const Operation operation = *(const Operation*)call->context;
  Map map = {.operation = operation,
             .a = call->args[0].as.tensor->data,
             .b = call->args[operation == EXP ? 0 : 1].as.tensor->data,
             .result = call->results[0]->data,
             .count = call->results[0]->numel};
  if (operation == ADD || operation == SUB) {
    const OpdockValue* alpha = opdock_add_unpack(call->args).alpha;
    map.alpha = alpha->kind == OPDOCK_VALUE_FLOAT ? (float)alpha->as.real : (float)alpha->as.integer;
  }
  return submit(call->stream, operation == FMOD ? map_remainders : map_floats, &map, sizeof map);
}

/* ---- Reductions, over neighbouring dimensions only ---- */

typedef struct {
  Operation operation; /* ADD or MAXIMUM */
  const void* input;
  void* result;
  int64_t outer, length, inner;
} Fold;

static const char* fold_floats(const void* parameters) {
  const Fold* fold = parameters;
  const float* input = npu_reach(fold->input);
  float* result = npu_reach(fold->result);
  for (int64_t place = 0; place < fold->outer * fold->inner; ++place) {
    const int64_t first = (place / fold->inner * fold->length * fold->inner) + (place % fold->inner);
    double total = fold->operation == ADD ? 0 : -INFINITY;
    for (int64_t step = 0; step < fold->length; ++step) {
      const float term = input[first + (step * fold->inner)];
      total = fold->operation == ADD ? total + term : larger((float)total, term);
    }
    result[place] = (float)total;
  }
  return NULL;
}

static int64_t product_of_sizes(const OpdockTensor* tensor, int64_t begin, int64_t end) {
  int64_t product = 1;
  while (begin < end) product *= tensor->shape[begin++];
  return product;
}

/* `dims` is a rising list, which the op's shape rule has put in place of whatever the caller gave. */
static OpdockStatus reduce(const OpdockKernelCall* call, Operation operation, const OpdockTensor* input,
                           const OpdockValue* dims) {
  const int64_t begin = dims->count > 0 ? dims->as.integers[0] : 0;
  const int64_t end = begin + dims->count;
  if (dims->count > 0 && dims->as.integers[dims->count - 1] != end - 1) return OPDOCK_DECLINED;
  const Fold fold = {.operation = operation,
                     .input = input->data,
                     .result = call->results[0]->data,
                     .outer = product_of_sizes(input, 0, begin),
                     .length = product_of_sizes(input, begin, end),
                     .inner = product_of_sizes(input, end, input->ndim)};
  return submit(call->stream, fold_floats, &fold, sizeof fold);
}

static OpdockStatus sum(const OpdockKernelCall* call) {
  const opdock_sum_args args = opdock_sum_unpack(call->args);
  return reduce(call, ADD, args.input, args.dim);
}

static OpdockStatus amax(const OpdockKernelCall* call) {
  const opdock_amax_args args = opdock_amax_unpack(call->args);
  return reduce(call, MAXIMUM, args.input, args.dim);
}

/* ---- Products of rows with one matrix ---- */

typedef struct {
  const void* a;
  const void* b;
  void* result;
  int64_t rows, inner, columns;
} Product;

static const char* multiply_floats(const void* parameters) {
  const Product* product = parameters;
  const float* a = npu_reach(product->a);
  const float* b = npu_reach(product->b);
  float* result = npu_reach(product->result);
  for (int64_t row = 0; row < product->rows; ++row) {
    for (int64_t column = 0; column < product->columns; ++column) {
      double total = 0;
      for (int64_t k = 0; k < product->inner; ++k) {
        total += (double)a[(row * product->inner) + k] * b[(k * product->columns) + column];
      }
      result[(row * product->columns) + column] = (float)total;
    }
  }
  return NULL;
}

static OpdockStatus matmul(const OpdockKernelCall* call) {
  const opdock_matmul_args args = opdock_matmul_unpack(call->args);
  if (args.other->ndim != 2) return OPDOCK_DECLINED;
  const int64_t inner = args.other->shape[0];
  const int64_t columns = args.other->shape[1];
  if (npu_revision(call->stream->device.index) == 'A' && inner % 4 != 0) return OPDOCK_DECLINED;
  const OpdockTensor* result = call->results[0];
  const Product product = {args.input->data, args.other->data, result->data, result->numel / columns, inner, columns};
  return submit(call->stream, multiply_floats, &product, sizeof product);
}

/* ---- Strided copies, with which the core lays out the other kernels' operands ---- */

typedef struct {
  void* to;
  const void* from;
  int64_t count;
  int32_t ndim;
  int64_t shape[OPDOCK_MAX_RANK], to_strides[OPDOCK_MAX_RANK], from_strides[OPDOCK_MAX_RANK];
} Rearrangement;

static const char* rearrange_words(const void* parameters) {
  const Rearrangement* move = parameters;
  for (int64_t index = 0; index < move->count; ++index) {
    uint32_t* to = npu_reach(move->to);
    const uint32_t* from = npu_reach(move->from);
    int64_t rest = index;
    for (int32_t dim = move->ndim - 1; dim >= 0; rest /= move->shape[dim--]) {
      to += rest % move->shape[dim] * move->to_strides[dim];
      from += rest % move->shape[dim] * move->from_strides[dim];
    }
    memcpy(to, from, sizeof *to);
  }
  return NULL;
}

/* The source is always a tensor on this device, in the target's shape. */
static OpdockStatus copy_(const OpdockKernelCall* call) {
  const opdock_copy__args args = opdock_copy__unpack(call->args);
  const OpdockTensor* to = args.input;
  const OpdockTensor* from = args.src->as.tensor;
  if (from->dtype != to->dtype) return OPDOCK_DECLINED;
  Rearrangement move = {.to = to->data, .from = from->data, .count = to->numel, .ndim = to->ndim};
  for (int32_t dim = 0; dim < to->ndim; ++dim) {
    move.shape[dim] = to->shape[dim];
    move.to_strides[dim] = to->strides[dim];
    move.from_strides[dim] = from->strides[dim];
  }
  return submit(call->stream, rearrange_words, &move, sizeof move);
}

OpdockStatus register_kernels(OpdockRegistrar* registrar) {
  enum { FLOATS = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32), INTS = OPDOCK_DTYPE_BIT(OPDOCK_INT32) };
  enum { ANY_STRIDES = OPDOCK_TAKES_STRIDED_ARGS | OPDOCK_TAKES_NEGATIVE_STRIDES | OPDOCK_TAKES_STRIDED_RESULTS };
  static Operation operations[] = {ADD, SUB, MUL, DIV, MAXIMUM, EXP, FMOD};
  OpdockKernelDef kernels[] = {
      {.schema = OPDOCK_SCHEMA_ADD, .dtypes = FLOATS, .run = elementwise, .context = &operations[ADD]},
      {.schema = OPDOCK_SCHEMA_SUB, .dtypes = FLOATS, .run = elementwise, .context = &operations[SUB]},
      {.schema = OPDOCK_SCHEMA_MUL, .dtypes = FLOATS, .run = elementwise, .context = &operations[MUL]},
      {.schema = OPDOCK_SCHEMA_DIV, .dtypes = FLOATS, .run = elementwise, .context = &operations[DIV]},
      {.schema = OPDOCK_SCHEMA_MAXIMUM, .dtypes = FLOATS, .run = elementwise, .context = &operations[MAXIMUM]},
      {.schema = OPDOCK_SCHEMA_EXP, .dtypes = FLOATS, .run = elementwise, .context = &operations[EXP]},
      {.schema = OPDOCK_SCHEMA_FMOD, .dtypes = INTS, .run = elementwise, .context = &operations[FMOD]},
      {.schema = OPDOCK_SCHEMA_SUM, .dtypes = FLOATS, .run = sum},
      {.schema = OPDOCK_SCHEMA_AMAX, .dtypes = FLOATS, .run = amax},
      {.schema = OPDOCK_SCHEMA_MATMUL, .dtypes = FLOATS, .run = matmul},
      {.schema = OPDOCK_SCHEMA_COPY_, .dtypes = FLOATS | INTS, .run = copy_, .takes = ANY_STRIDES},
  };
  OpdockStatus status = OPDOCK_OK;
  for (size_t index = 0; status == OPDOCK_OK && index < sizeof kernels / sizeof *kernels; ++index) {
    kernels[index].struct_size = sizeof(OpdockKernelDef);
    kernels[index].device = "npu";
    status = registrar->add_kernel(registrar, &kernels[index]);
  }
  return status;
}
