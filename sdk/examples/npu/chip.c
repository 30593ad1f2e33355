#include "chip.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long setting(const char* name, long otherwise) {
  const char* text = getenv(name);
  return text != NULL ? strtol(text, NULL, 10) : otherwise;
}

const char npu_bad_index[] = "an index is out of range";

char npu_revision(int chip) { return chip == 0 ? 'B' : 'A'; }

/* ---- Memory ---- */

/* No process has memory at an address with this bit set. */
#define UNREACHABLE ((uintptr_t)1 << 54)

static atomic_size_t used_bytes[NPU_CHIP_COUNT];

void* npu_reach(const void* address) {
  return (void*)((uintptr_t)address ^ UNREACHABLE); /* NOLINT(performance-no-int-to-ptr) */
}

void* npu_allocate(int chip, size_t bytes) {
  const size_t capacity = (size_t)setting("NPU_MEMORY_MB", 1024) << 20;
  void* memory = atomic_fetch_add(&used_bytes[chip], bytes) + bytes <= capacity ? malloc(bytes) : NULL;
  if (memory == NULL) {
    used_bytes[chip] -= bytes;
    return NULL;
  }
  return npu_reach(memset(memory, 0xff, bytes)); /* NaN, so that an element which nobody wrote shows */
}

void npu_free(int chip, void* address, size_t bytes) {
  free(npu_reach(address));
  used_bytes[chip] -= bytes;
}

/* ---- Queues. One lock and one signal serve them all. ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static uint64_t pending; /* commands, in all queues */

typedef struct Entry {
  struct Entry* next;
  NpuCommand command; /* null ends the queue's thread */
  max_align_t parameters[];
} Entry;

struct NpuQueue {
  pthread_t thread;
  Entry* first;
  Entry* last;
  uint64_t submitted;
  uint64_t completed;
  const char* fault;
};

static void* run_queue(void* started) {
  NpuQueue* queue = started;
  pthread_mutex_lock(&lock);
  for (;;) {
    while (queue->first == NULL) pthread_cond_wait(&changed, &lock);
    Entry* entry = queue->first;
    if (entry->command == NULL) break;
    queue->first = entry->next;
    pthread_mutex_unlock(&lock);
    const char* fault = entry->command(entry->parameters);
    free(entry);
    pthread_mutex_lock(&lock);
    if (queue->fault == NULL) queue->fault = fault;
    ++queue->completed;
    --pending;
    pthread_cond_broadcast(&changed);
  }
  pthread_mutex_unlock(&lock);
  return NULL;
}

static void append(NpuQueue* queue, Entry* entry) {
  pthread_mutex_lock(&lock);
  *(queue->first == NULL ? &queue->first : &queue->last->next) = entry;
  queue->last = entry;
  ++queue->submitted;
  if (entry->command != NULL) ++pending;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

static bool append_command(NpuQueue* queue, NpuCommand command, const void* parameters, size_t bytes) {
  Entry* entry = queue != NULL ? calloc(1, sizeof(Entry) + bytes) : NULL;
  if (entry == NULL) return false;
  entry->command = command;
  memcpy(entry->parameters, parameters, bytes);
  append(queue, entry);
  return true;
}

static const char* sleep_for(const void* microseconds) {
  const long count = *(const long*)microseconds;
  nanosleep(&(struct timespec){.tv_sec = count / 1000000, .tv_nsec = count % 1000000 * 1000}, NULL);
  return NULL;
}

bool npu_submit(NpuQueue* queue, NpuCommand command, const void* parameters, size_t bytes) {
  const long delay = setting("NPU_DELAY_US", 0);
  if (delay > 0 && !append_command(queue, sleep_for, &delay, sizeof delay)) return false;
  return append_command(queue, command, parameters, bytes);
}

const char* npu_finish(NpuQueue* queue) {
  if (queue == NULL) return NULL;
  pthread_mutex_lock(&lock);
  for (const uint64_t awaited = queue->submitted; queue->completed < awaited;) pthread_cond_wait(&changed, &lock);
  const char* fault = queue->fault;
  queue->fault = NULL;
  pthread_mutex_unlock(&lock);
  return fault;
}

void npu_finish_all(void) {
  pthread_mutex_lock(&lock);
  while (pending > 0) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
}

NpuQueue* npu_create_queue(void) {
  NpuQueue* queue = calloc(1, sizeof(NpuQueue));
  if (queue != NULL && pthread_create(&queue->thread, NULL, run_queue, queue) == 0) return queue;
  free(queue);
  return NULL;
}

void npu_destroy_queue(NpuQueue* queue) {
  Entry end = {0};
  append(queue, &end);
  pthread_join(queue->thread, NULL);
  free(queue);
}

NpuQueue* npu_default_queue(int chip) {
  static NpuQueue* queues[NPU_CHIP_COUNT];
  pthread_mutex_lock(&lock);
  if (queues[chip] == NULL) queues[chip] = npu_create_queue();
  NpuQueue* queue = queues[chip];
  pthread_mutex_unlock(&lock);
  return queue;
}

/* ---- Fences ---- */

struct NpuFence {
  atomic_int holders; /* its owner, and each queued command that refers to it */
  atomic_bool passed;
  struct timespec passed_at;
};

void npu_release_fence(NpuFence* fence) {
  if (--fence->holders == 0) free(fence);
}

bool npu_is_fence_passed(NpuFence* fence) { return fence->passed; }

/* The queue signals `changed` after each command. */
static const char* pass_fence(const void* parameters) {
  NpuFence* fence = *(NpuFence* const*)parameters;
  clock_gettime(CLOCK_MONOTONIC, &fence->passed_at);
  fence->passed = true;
  npu_release_fence(fence);
  return NULL;
}

double npu_finish_fence(NpuFence* fence) {
  pthread_mutex_lock(&lock);
  while (!fence->passed) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
  return (double)fence->passed_at.tv_sec + (double)fence->passed_at.tv_nsec * 1e-9;
}

static const char* await_fence(const void* parameters) {
  NpuFence* fence = *(NpuFence* const*)parameters;
  npu_finish_fence(fence);
  npu_release_fence(fence);
  return NULL;
}

static bool append_with_fence(NpuQueue* queue, NpuCommand command, NpuFence* fence) {
  ++fence->holders;
  if (append_command(queue, command, &fence, sizeof(NpuFence*))) return true;
  --fence->holders;
  return false;
}

NpuFence* npu_insert_fence(NpuQueue* queue) {
  NpuFence* fence = calloc(1, sizeof(NpuFence));
  if (fence == NULL) return NULL;
  fence->holders = 1;
  if (append_with_fence(queue, pass_fence, fence)) return fence;
  free(fence);
  return NULL;
}

bool npu_wait_for_fence(NpuQueue* queue, NpuFence* fence) { return append_with_fence(queue, await_fence, fence); }
