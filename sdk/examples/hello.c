/* The least that a C host does: lend opdock an array, call an op, and read the result. */
#include <opdock/opdock.h>
#include <stdio.h>
#include <stdlib.h>

static void check(OpdockStatus status) {
  if (status == OPDOCK_OK) return;
  (void)fprintf(stderr, "%s\n", opdock_api->error_message());
  exit(EXIT_FAILURE);
}

int main(void) {
  float numbers[] = {1, 2, 3};
  const int64_t shape[] = {3};
  const OpdockTensor view = {.data = numbers, .shape = shape, .ndim = 1, .dtype = OPDOCK_FLOAT32};
  OpdockTensor* input = NULL;
  check(opdock_api->tensor_wrap(&view, NULL, NULL, &input));

  const OpdockOp* mul = NULL;
  check(opdock_api->find_op("mul", &mul));
  const OpdockValue args[] = {{.kind = OPDOCK_VALUE_TENSOR, .as.tensor = input},
                              {.kind = OPDOCK_VALUE_FLOAT, .as.real = 0.5}};
  OpdockValue result = {0};
  check(opdock_api->call(mul, args, 2, &result));

  const float* halves = result.as.tensor->data;
  printf("opdock %s: %g %g %g\n", opdock_api->version, halves[0], halves[1], halves[2]);

  opdock_api->value_release(&result);
  opdock_api->tensor_release(input);
  return EXIT_SUCCESS;
}
