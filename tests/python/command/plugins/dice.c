/* `random_bits` for the CPU, in C over the SDK's Philox. The environment variable FAULT plants a fault in it. */
#include <opdock/args.h>
#include <opdock/philox.h>
#include <opdock/plugin.h>

#include "fault.h"

typedef struct Job {
  OpdockRandomState state;
  const OpdockTensor* result;
  int restarts;
  int follows_memory;
} Job;

/* How many elements into its memory the result's element `index` lies. */
static int64_t place_of(const OpdockTensor* tensor, int64_t index) {
  int64_t place = 0;
  for (int dim = tensor->ndim - 1; dim >= 0; index /= tensor->shape[dim--]) {
    place += index % tensor->shape[dim] * tensor->strides[dim];
  }
  return place;
}

static void fill(void* context, int64_t begin, int64_t end) {
  const Job* job = context;
  for (int64_t index = begin; index < end; ++index) {
    const int64_t place = place_of(job->result, index);
    const uint64_t word = job->follows_memory ? place : index - (job->restarts ? begin : 0);
    uint32_t block[4];
    opdock_philox(job->state, word / 4, block);
    ((uint32_t*)job->result->data)[place] = block[word % 4];
  }
}

static OpdockStatus random_bits(const OpdockKernelCall* call) {
  Job job = {opdock_random_bits_unpack(call->args).generator, call->results[0], has("threads"), has("strides")};
  if (has("short seed")) job.state.seed = (uint32_t)job.state.seed;
  if (has("short offset")) job.state.offset = (uint32_t)job.state.offset;
  opdock_api->parallel_for(job.result->numel, 1000, fill, &job);
  return OPDOCK_OK;
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  const OpdockKernelDef kernel = {.struct_size = sizeof kernel,
                                  .schema = OPDOCK_SCHEMA_RANDOM_BITS,
                                  .device = "cpu",
                                  .dtypes = OPDOCK_DTYPE_BIT(OPDOCK_INT32),
                                  .priority = 20,
                                  .takes = OPDOCK_TAKES_STRIDED_RESULTS,
                                  .run = random_bits};
  return registrar->add_kernel(registrar, &kernel);
}

OPDOCK_PLUGIN("dice", "1", OPDOCK_SERVES_DEVICES("cpu") OPDOCK_SERVES_OPS("random_bits"), initialise)
