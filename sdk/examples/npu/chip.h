/* A simulated chip and its driver, standing in for a vendor's runtime. It knows nothing of opdock.
 *
 * NPU_MEMORY_MB sets each chip's memory (default 1024), and NPU_DELAY_US holds up each command, which makes a missing
 * wait show. */
#ifndef NPU_CHIP_H
#define NPU_CHIP_H

#include <stdbool.h>
#include <stddef.h>

enum { NPU_CHIP_COUNT = 2 };

/* Chip 1 is of the older revision 'A', whose matrix unit takes only inner sizes that are multiples of 4. */
char npu_revision(int chip);

/* Null if the chip is full. Reading through the address faults; only a command can reach the memory. */
void* npu_allocate(int chip, size_t bytes);
void npu_free(int chip, void* address, size_t bytes);
/* For commands: where the memory at `address` really is. */
void* npu_reach(const void* address);

/* Runs commands in order, on a thread of its own. The functions that give a pointer or a bool fail with null or false
 * when the host is out of resources. */
typedef struct NpuQueue NpuQueue;
NpuQueue* npu_default_queue(int chip);
NpuQueue* npu_create_queue(void);
void npu_destroy_queue(NpuQueue* queue);

/* Returns null, or a static text that names its fault. */
typedef const char* (*NpuCommand)(const void* parameters);
/* The one fault that the driver tells apart. */
extern const char npu_bad_index[];
/* Copies the parameters, and returns before the command has run. */
bool npu_submit(NpuQueue* queue, NpuCommand command, const void* parameters, size_t bytes);
/* Waits for the commands so far, and gives the first fault since the last wait, or null. */
const char* npu_finish(NpuQueue* queue);
/* Waits until no queue has any command. */
void npu_finish_all(void);

/* Is passed when the commands queued before it are done. */
typedef struct NpuFence NpuFence;
NpuFence* npu_insert_fence(NpuQueue* queue);
bool npu_wait_for_fence(NpuQueue* queue, NpuFence* fence);
bool npu_is_fence_passed(NpuFence* fence);
/* Waits for it, and gives the time at which it was passed, in seconds. */
double npu_finish_fence(NpuFence* fence);
void npu_release_fence(NpuFence* fence);

#endif
