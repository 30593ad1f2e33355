/* The device `npu`: the chip's driver behind every part of the device ABI. */
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

static OpdockStatus status_of(bool succeeded) {
  if (succeeded) return OPDOCK_OK;
  return opdock_api->fail(OPDOCK_MEMORY_ERROR, "the npu's driver is out of resources");
}

static NpuQueue* queue_of(const OpdockStream* stream) {
  return stream->handle != NULL ? stream->handle : npu_default_queue(stream->device.index);
}

OpdockStatus submit(const OpdockStream* stream, NpuCommand command, const void* parameters, size_t bytes) {
  return status_of(npu_submit(queue_of(stream), command, parameters, bytes));
}

/* ---- The three functions that every device has ---- */

static OpdockStatus allocate(const OpdockStream* stream, size_t bytes, void** memory) {
  *memory = npu_allocate(stream->device.index, bytes);
  return *memory != NULL ? OPDOCK_OK : opdock_api->fail(OPDOCK_MEMORY_ERROR, "the chip is full");
}

static void release(const OpdockStream* stream, void* memory, size_t bytes) {
  npu_free(stream->device.index, memory, bytes);
}

typedef struct {
  void* to;
  const void* from;
  size_t bytes;
  int32_t direction;
} Transfer;

static const char* run_transfer(const void* parameters) {
  const Transfer* transfer = parameters;
  memcpy(transfer->direction == OPDOCK_COPY_TO_HOST ? transfer->to : npu_reach(transfer->to),
         transfer->direction == OPDOCK_COPY_TO_DEVICE ? transfer->from : npu_reach(transfer->from), transfer->bytes);
  return NULL;
}

static OpdockStatus copy(const OpdockStream* stream, void* to, const void* from, size_t bytes, int32_t direction) {
  return submit(stream, run_transfer, &(Transfer){to, from, bytes, direction}, sizeof(Transfer));
}

/* ---- Streams, events, peer copies and pinned memory, all optional ---- */

static OpdockStatus synchronize(const OpdockStream* stream) {
  const char* fault = npu_finish(queue_of(stream));
  if (fault == NULL) return OPDOCK_OK;
  return opdock_api->fail(fault == npu_bad_index ? OPDOCK_INDEX_ERROR : OPDOCK_VALUE_ERROR, fault);
}

static OpdockStatus create_stream(const OpdockStream* default_stream, void** handle) {
  (void)default_stream;
  *handle = npu_create_queue();
  return status_of(*handle != NULL);
}

static void destroy_stream(const OpdockStream* stream) { npu_destroy_queue(stream->handle); }

static OpdockStatus record_event(const OpdockStream* stream, void** event) {
  *event = npu_insert_fence(queue_of(stream));
  return status_of(*event != NULL);
}

static OpdockStatus wait_event(const OpdockStream* stream, void* event) {
  return status_of(npu_wait_for_fence(queue_of(stream), event));
}

static int32_t is_event_done(const OpdockStream* stream, void* event) {
  (void)stream;
  return (int32_t)npu_is_fence_passed(event);
}

static void destroy_event(const OpdockStream* stream, void* event) {
  (void)stream;
  npu_release_fence(event);
}

static OpdockStatus synchronize_event(const OpdockStream* stream, void* event) {
  (void)stream;
  npu_finish_fence(event);
  return OPDOCK_OK;
}

static OpdockStatus elapsed_seconds(const OpdockStream* stream, void* start, void* end, double* seconds) {
  (void)stream;
  *seconds = npu_finish_fence(end) - npu_finish_fence(start);
  return OPDOCK_OK;
}

static OpdockStatus synchronize_device(const OpdockStream* stream) {
  (void)stream;
  npu_finish_all();
  return OPDOCK_OK;
}

static OpdockStatus copy_from_peer(const OpdockStream* stream, void* to, const void* from, size_t bytes,
                                   int32_t from_index) {
  (void)from_index;
  return copy(stream, to, from, bytes, OPDOCK_COPY_ON_DEVICE);
}

static OpdockStatus allocate_pinned(const OpdockStream* stream, size_t bytes, void** memory) {
  (void)stream;
  *memory = malloc(bytes);
  return status_of(*memory != NULL);
}

static void free_pinned(const OpdockStream* stream, void* memory, size_t bytes) {
  (void)stream;
  (void)bytes;
  free(memory);
}

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  const char* dlpack_type = getenv("NPU_DLPACK_TYPE"); /* lets it stand in for a GPU */
  const OpdockDeviceDef device = {
      .struct_size = sizeof device,
      .name = "npu",
      .count = NPU_CHIP_COUNT,
      .allocate = allocate,
      .free = release,
      .copy = copy,
      .synchronize = synchronize,
      .create_stream = create_stream,
      .destroy_stream = destroy_stream,
      .record_event = record_event,
      .wait_event = wait_event,
      .is_event_done = is_event_done,
      .destroy_event = destroy_event,
      .allocate_pinned = allocate_pinned,
      .free_pinned = free_pinned,
      .dlpack_type = dlpack_type != NULL ? (int32_t)strtol(dlpack_type, NULL, 10) : 12 /* kDLExtDev */,
      .record_timed_event = record_event,
      .synchronize_event = synchronize_event,
      .elapsed_seconds = elapsed_seconds,
      .synchronize_device = synchronize_device,
      .copy_from_peer = copy_from_peer,
  };
  OpdockStatus status = registrar->add_device(registrar, &device);
  if (status == OPDOCK_OK) status = register_elementwise(registrar);
  if (status == OPDOCK_OK) status = register_reductions(registrar);
  if (status == OPDOCK_OK) status = register_matmul(registrar);
  if (status == OPDOCK_OK) status = register_moves(registrar);
  return status;
}

OPDOCK_PLUGIN("npu", "1.0", OPDOCK_SERVES_DEVICES("npu"), initialise)
