/* Reductions, over neighbouring dimensions only. */
#include <math.h>
#include <opdock/args.h>

#include "kernels.h"

typedef struct {
  const void* input;
  void* result;
  int64_t outer, length, inner;
} Fold;

/* The first element of the run that gives the result's element `place`. The others follow in steps of `inner`. */
static const float* run_for(const Fold* fold, int64_t place) {
  const float* input = npu_reach(fold->input);
  return input + (place / fold->inner * fold->length * fold->inner) + (place % fold->inner);
}

static const char* add_up(const void* parameters) {
  const Fold* fold = parameters;
  float* result = npu_reach(fold->result);
  for (int64_t place = 0; place < fold->outer * fold->inner; ++place) {
    double total = 0;
    for (int64_t step = 0; step < fold->length; ++step) total += run_for(fold, place)[step * fold->inner];
    result[place] = (float)total;
  }
  return NULL;
}

static const char* find_largest(const void* parameters) {
  const Fold* fold = parameters;
  float* result = npu_reach(fold->result);
  for (int64_t place = 0; place < fold->outer * fold->inner; ++place) {
    const float* run = run_for(fold, place);
    result[place] = run[0];
    for (int64_t step = 1; step < fold->length; ++step) result[place] = larger(result[place], run[step * fold->inner]);
  }
  return NULL;
}

static const char* locate_largest(const void* parameters) {
  const Fold* fold = parameters;
  int64_t* result = npu_reach(fold->result);
  for (int64_t place = 0; place < fold->outer * fold->inner; ++place) {
    const float* run = run_for(fold, place);
    int64_t best = 0;
    for (int64_t step = 1; step < fold->length && !isnan(run[best * fold->inner]); ++step) {
      if (!(run[step * fold->inner] <= run[best * fold->inner])) best = step;
    }
    result[place] = best;
  }
  return NULL;
}

static int64_t product_of_sizes(const OpdockTensor* tensor, int64_t begin, int64_t end) {
  int64_t product = 1;
  while (begin < end) product *= tensor->shape[begin++];
  return product;
}

/* Over the dimensions from `begin` up to `end` of the op's first argument. */
static OpdockStatus reduce(const OpdockKernelCall* call, NpuCommand command, int64_t begin, int64_t end) {
  const OpdockTensor* input = call->args[0].as.tensor;
  const Fold fold = {.input = input->data,
                     .result = call->results[0]->data,
                     .outer = product_of_sizes(input, 0, begin),
                     .length = product_of_sizes(input, begin, end),
                     .inner = product_of_sizes(input, end, input->ndim)};
  return submit(call->stream, command, &fold, sizeof fold);
}

/* `dims` is a rising list, which the op's shape rule has put in place of whatever the caller gave. */
static OpdockStatus reduce_listed(const OpdockKernelCall* call, NpuCommand command, const OpdockValue* dims) {
  const int64_t begin = dims->count > 0 ? dims->as.integers[0] : 0;
  const int64_t end = begin + dims->count;
  if (dims->count > 0 && dims->as.integers[dims->count - 1] != end - 1) return OPDOCK_DECLINED;
  return reduce(call, command, begin, end);
}

static OpdockStatus sum(const OpdockKernelCall* call) {
  return reduce_listed(call, add_up, opdock_sum_unpack(call->args).dim);
}

static OpdockStatus amax(const OpdockKernelCall* call) {
  return reduce_listed(call, find_largest, opdock_amax_unpack(call->args).dim);
}

static OpdockStatus argmax(const OpdockKernelCall* call) {
  const opdock_argmax_args args = opdock_argmax_unpack(call->args);
  if (args.dim->kind == OPDOCK_VALUE_NONE || args.input->ndim == 0) {
    return reduce(call, locate_largest, 0, args.input->ndim);
  }
  return reduce(call, locate_largest, args.dim->as.integer, args.dim->as.integer + 1);
}

OpdockStatus register_reductions(OpdockRegistrar* registrar) {
  OpdockKernelDef kernels[] = {
      {.schema = OPDOCK_SCHEMA_SUM, .dtypes = FLOATS, .run = sum},
      {.schema = OPDOCK_SCHEMA_AMAX, .dtypes = FLOATS, .run = amax},
      {.schema = OPDOCK_SCHEMA_ARGMAX, .dtypes = FLOATS, .run = argmax},
  };
  return add_kernels(registrar, kernels, sizeof kernels / sizeof *kernels);
}
