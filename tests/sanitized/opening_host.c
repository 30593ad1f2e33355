/* A host that links no opdock library. Its threads open and close the one named, with tensors alive meanwhile. */
#include <dlfcn.h>
#include <opdock/opdock.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { kThreads = 4, kRounds = 25, kLargeCount = 1 << 18 };

static const char* library_path;

static void require(int condition, const char* complaint) {
  if (condition) return;
  (void)fprintf(stderr, "%s\n", complaint);
  _Exit(EXIT_FAILURE);
}

static void* open_library(const OpdockApi** api) {
  void* library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL);
  require(library != NULL, "cannot open the library");
  *api = *(const OpdockApi* const*)dlsym(library, "opdock_api");
  return library;
}

static OpdockTensor* call(const OpdockApi* api, const char* name, OpdockValue argument) {
  const OpdockOp* op = NULL;
  OpdockValue result = {0};
  require(api->find_op(name, &op) == OPDOCK_OK && api->call(op, &argument, 1, &result) == OPDOCK_OK, name);
  return result.as.tensor;
}

/* Each round uses the tensor that the one before made, before it closed the library. The last is the result. */
static void* keep_opening(void* count) {
  OpdockTensor* kept = NULL;
  for (int round = 0; round < kRounds; ++round) {
    const OpdockApi* api = NULL;
    void* library = open_library(&api);
    if (kept == NULL)
      kept = call(api, "ones", (OpdockValue){.kind = OPDOCK_VALUE_INTS, .count = 1, .as.integers = count});
    OpdockTensor* negated = call(api, "neg", (OpdockValue){.kind = OPDOCK_VALUE_TENSOR, .as.tensor = kept});
    api->tensor_release(kept);
    kept = negated;
    /* This leaves a message for the thread's end to free, when the library has been closed. */
    const OpdockOp* op = NULL;
    require(api->find_op("no_such_op", &op) == OPDOCK_VALUE_ERROR, "found an op that there is not");
    require(dlclose(library) == 0, "cannot close the library");
  }
  return kept;
}

int main(int argc, char** argv) {
  require(argc == 2, "usage: opening_host LIBRARY");
  library_path = argv[1];
  int64_t counts[kThreads] = {1, 1000, kLargeCount, kLargeCount};
  pthread_t threads[kThreads];
  void* results[kThreads];
  for (int index = 0; index < kThreads; ++index) pthread_create(&threads[index], NULL, keep_opening, &counts[index]);
  for (int index = 0; index < kThreads; ++index) pthread_join(threads[index], &results[index]);

  /* This thread is older than the library, whose thread-local data it must have been given all the same. */
  const OpdockApi* api = NULL;
  dlclose(open_library(&api));
  for (int index = 0; index < kThreads; ++index) {
    OpdockTensor* result = results[index];
    require(((const float*)result->data)[counts[index] - 1] == -1, "a wrong result");
    api->tensor_release(result);
  }
  return EXIT_SUCCESS;
}
