/* A C host that owns MPI, and has receives for any message pending while opdock communicates. */
#include <mpi.h>
#include <opdock/opdock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int holds, const char* what) {
  if (holds) return;
  (void)fprintf(stderr, "expected %s; the latest error: %s\n", what, opdock_api->error_message());
  exit(EXIT_FAILURE);
}

static OpdockStatus all_reduce(const int* numbers, int64_t count) {
  const OpdockTensor view = {.data = (void*)numbers, .shape = &count, .ndim = 1, .dtype = OPDOCK_INT32};
  OpdockValue tensor = {.kind = OPDOCK_VALUE_TENSOR};
  const OpdockOp* op = NULL;
  require(opdock_api->tensor_wrap(&view, NULL, NULL, &tensor.as.tensor) == OPDOCK_OK, "a tensor");
  require(opdock_api->find_op("all_reduce", &op) == OPDOCK_OK, "the op");
  OpdockValue result = {0};
  const OpdockStatus status = opdock_api->call(op, &tensor, 1, &result);
  opdock_api->value_release(&result);
  opdock_api->value_release(&tensor);
  return status;
}

int main(int argc, char** argv) {
  enum { kCount = 100000 };
  static int numbers[kCount];
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  int received = -1;
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);
  for (int count = 1; count <= kCount; count *= 10) {
    numbers[count - 1] = rank + 1;
    require(all_reduce(numbers, count) == OPDOCK_OK && numbers[count - 1] == size * (size + 1) / 2, "the sum");
    numbers[count - 1] = 0;
  }
  require(all_reduce(numbers, rank + 1) == OPDOCK_VALUE_ERROR, "a disagreement");
  MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  require(received == (rank + size - 1) % size, "the host's own message");

  require(MPI_Finalize() == MPI_SUCCESS, "MPI to be the host's to finalise");
  require(all_reduce(numbers, 1) == OPDOCK_DEVICE_ERROR && strstr(opdock_api->error_message(), "finalised") != NULL,
          "an error after that");
  return EXIT_SUCCESS;
}
