/* Capturing a function's ops as a plan, and replaying that. Reached through opdock_api->plans. */
#ifndef OPDOCK_CAPTURE_H
#define OPDOCK_CAPTURE_H

#include <opdock/opdock.h>

/* Never changes once made, so any number of threads may replay it at once. */
typedef struct OpdockPlan OpdockPlan;

/* Calls ops on `inputs`, which are borrowed placeholders, and computes nothing. It stores what it returns in the zeroed
 * slot `results`: a TENSOR, a list from OpdockApi::tensor_list, or nothing. The library then owns that. */
typedef OpdockStatus (*OpdockCapturedFn)(void* context, OpdockTensor* const* inputs, OpdockValue* results);

enum { OPDOCK_CAPTURE_NO_FUSION = 1 /* every op that is not dead or folded keeps its own kernel */ };

typedef struct OpdockCaptureOptions {
  uint32_t struct_size;
  uint32_t flags;
  /* Tensors that the function closes over, to be copied now instead of read at each replay. It must not write them. */
  OpdockTensor* const* constants;
  int32_t constant_count;
} OpdockCaptureOptions;

typedef struct OpdockPlanInfo {
  uint32_t struct_size; /* set by the caller */
  int32_t input_count;
  int32_t result_count;
  int64_t recorded_steps;   /* the kernels and copies that eager calls would run */
  int64_t dead_steps;       /* of those, how many were dropped, */
  int64_t folded_steps;     /* computed once from constants, */
  int64_t fused_steps;      /* and merged into a chain or claimed by a plugin */
  int64_t steps;            /* what a replay runs */
  int64_t workspace_bytes;  /* for intermediates, per replay under way at one time */
  int64_t constant_bytes;   /* without what plugins have packed */
  int64_t touched_elements; /* read and written by all steps: a rough measure of a replay's work */
  int64_t waiting_steps;    /* those that use a plugin's device, or other processes */
} OpdockPlanInfo;

enum { OPDOCK_PLAN_AS_TEXT = 0, OPDOCK_PLAN_AS_GRAPHVIZ };

typedef struct OpdockPlanApi {
  uint32_t struct_size;

  /* Calls `function` once, on this thread. Of `examples`, only the shapes, strides, dtypes and devices count. `options`
   * may be null. The caller ends with `destroy`. */
  OpdockStatus (*capture)(OpdockCapturedFn function, void* context, OpdockTensor* const* examples, int32_t count,
                          const OpdockCaptureOptions* options, OpdockPlan** out);
  /* Stores a new reference in each of the OpdockPlanInfo::result_count slots of `results`. */
  OpdockStatus (*replay)(const OpdockPlan* plan, OpdockTensor* const* inputs, int32_t count, OpdockTensor** results);
  /* Accepts null. No replay of it may be under way. */
  void (*destroy)(OpdockPlan* plan);

  OpdockStatus (*info)(const OpdockPlan* plan, OpdockPlanInfo* info);
  /* Hands `visit` its steps, fusions and memory, in one text of an OPDOCK_PLAN_AS_* format. */
  OpdockStatus (*describe)(const OpdockPlan* plan, int32_t format, OpdockTextFn visit, void* context);
  /* Whether this thread is inside a captured function. */
  int32_t (*is_capturing)(void);
} OpdockPlanApi;

#endif
