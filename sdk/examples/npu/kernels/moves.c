/* Ops that only move or number elements. */
#include <opdock/args.h>
#include <string.h>

#include "kernels.h"

/* ---- Strided copies, with which the core lays out the other kernels' operands ---- */

typedef struct {
  void* to;
  const void* from;
  int64_t count, element_bytes;
  int32_t ndim;
  int64_t shape[OPDOCK_MAX_RANK], to_strides[OPDOCK_MAX_RANK], from_strides[OPDOCK_MAX_RANK];
} Rearrangement;

static const char* rearrange(const void* parameters) {
  const Rearrangement* move = parameters;
  for (int64_t index = 0; index < move->count; ++index) {
    char* to = npu_reach(move->to);
    const char* from = npu_reach(move->from);
    int64_t rest = index;
    for (int32_t dim = move->ndim - 1; dim >= 0; rest /= move->shape[dim--]) {
      to += rest % move->shape[dim] * move->to_strides[dim] * move->element_bytes;
      from += rest % move->shape[dim] * move->from_strides[dim] * move->element_bytes;
    }
    memcpy(to, from, (size_t)move->element_bytes);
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
  move.element_bytes = to->dtype == OPDOCK_BOOL ? 1 : 4;
  if (to->dtype == OPDOCK_INT64) move.element_bytes = 8;
  for (int32_t dim = 0; dim < to->ndim; ++dim) {
    move.shape[dim] = to->shape[dim];
    move.to_strides[dim] = to->strides[dim];
    move.from_strides[dim] = from->strides[dim];
  }
  return submit(call->stream, rearrange, &move, sizeof move);
}

/* ---- Rows by index ---- */

typedef struct {
  const void* indices;
  const void* table;
  void* result;
  int64_t count, rows, width;
} Lookup;

static const char* look_up(const void* parameters) {
  const Lookup* lookup = parameters;
  const int64_t* indices = npu_reach(lookup->indices);
  const float* table = npu_reach(lookup->table);
  float* row = npu_reach(lookup->result);
  for (int64_t i = 0; i < lookup->count; ++i, row += lookup->width) {
    if (indices[i] < 0 || indices[i] >= lookup->rows) return npu_bad_index;
    memcpy(row, table + (indices[i] * lookup->width), (size_t)lookup->width * sizeof *row);
  }
  return NULL;
}

static OpdockStatus embedding(const OpdockKernelCall* call) {
  const opdock_embedding_args args = opdock_embedding_unpack(call->args);
  if (args.input->dtype != OPDOCK_INT64) return OPDOCK_DECLINED;
  const Lookup lookup = {args.input->data,  args.weight->data,     call->results[0]->data,
                         args.input->numel, args.weight->shape[0], args.weight->shape[1]};
  return submit(call->stream, look_up, &lookup, sizeof lookup);
}

/* ---- Counting from zero ---- */

typedef struct {
  OpdockDType dtype;
  void* result;
  int64_t count;
} Range;

static const char* count_up(const void* parameters) {
  const Range* range = parameters;
  void* result = npu_reach(range->result);
  for (int64_t i = 0; i < range->count; ++i) {
    if (range->dtype == OPDOCK_INT64) ((int64_t*)result)[i] = i;
    if (range->dtype == OPDOCK_FLOAT32) ((float*)result)[i] = (float)i;
  }
  return NULL;
}

static OpdockStatus arange(const OpdockKernelCall* call) {
  const opdock_arange_args args = opdock_arange_unpack(call->args);
  if (args.start->kind != OPDOCK_VALUE_INT || args.step->kind != OPDOCK_VALUE_INT) return OPDOCK_DECLINED;
  if (args.start->as.integer != 0 || args.step->as.integer != 1) return OPDOCK_DECLINED;
  const Range range = {call->dtype, call->results[0]->data, call->results[0]->numel};
  return submit(call->stream, count_up, &range, sizeof range);
}

OpdockStatus register_moves(OpdockRegistrar* registrar) {
  enum { ANY_STRIDES = OPDOCK_TAKES_STRIDED_ARGS | OPDOCK_TAKES_NEGATIVE_STRIDES | OPDOCK_TAKES_STRIDED_RESULTS };
  OpdockKernelDef kernels[] = {
      {.schema = OPDOCK_SCHEMA_COPY_, .dtypes = FLOATS | INTS | LONGS | BOOLS, .run = copy_, .takes = ANY_STRIDES},
      {.schema = OPDOCK_SCHEMA_EMBEDDING, .dtypes = FLOATS, .run = embedding},
      {.schema = OPDOCK_SCHEMA_ARANGE, .dtypes = FLOATS | LONGS, .run = arange},
  };
  return add_kernels(registrar, kernels, sizeof kernels / sizeof *kernels);
}
