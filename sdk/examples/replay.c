/* A C host captures `x * x + 1` once, and replays it as its array changes. */
#include <opdock/capture.h>
#include <stdio.h>
#include <stdlib.h>

static void check(OpdockStatus status) {
  if (status == OPDOCK_OK) return;
  (void)fprintf(stderr, "%s\n", opdock_api->error_message());
  exit(EXIT_FAILURE);
}

static OpdockStatus call(const char* name, OpdockValue left, OpdockValue right, OpdockValue* result) {
  const OpdockOp* op = NULL;
  const OpdockValue args[] = {left, right};
  const OpdockStatus status = opdock_api->find_op(name, &op);
  return status == OPDOCK_OK ? opdock_api->call(op, args, 2, result) : status;
}

static OpdockStatus square_plus_one(void* context, OpdockTensor* const* inputs, OpdockValue* result) {
  (void)context;
  const OpdockValue x = {.kind = OPDOCK_VALUE_TENSOR, .as.tensor = inputs[0]};
  const OpdockValue one = {.kind = OPDOCK_VALUE_INT, .as.integer = 1};
  OpdockValue square = {0};
  OpdockStatus status = call("mul", x, x, &square);
  if (status == OPDOCK_OK) status = call("add", square, one, result);
  opdock_api->value_release(&square);
  return status;
}

int main(void) {
  float numbers[] = {1, 2, 3};
  const int64_t shape[] = {3};
  const OpdockTensor view = {.data = numbers, .shape = shape, .ndim = 1, .dtype = OPDOCK_FLOAT32};
  OpdockTensor* input = NULL;
  check(opdock_api->tensor_wrap(&view, NULL, NULL, &input));

  OpdockPlan* plan = NULL;
  check(opdock_api->plans->capture(square_plus_one, NULL, &input, 1, NULL, &plan));
  for (int turn = 0; turn < 2; ++turn) {
    OpdockTensor* result = NULL;
    check(opdock_api->plans->replay(plan, &input, 1, &result));
    const float* values = result->data;
    printf("%g %g %g\n", values[0], values[1], values[2]);
    opdock_api->tensor_release(result);
    numbers[0] = 10;
  }

  opdock_api->plans->destroy(plan);
  opdock_api->tensor_release(input);
  return EXIT_SUCCESS;
}
