/* The plugin ABI. A plugin is a shared library with one OPDOCK_PLUGIN; it links no opdock library. */
#ifndef OPDOCK_PLUGIN_H
#define OPDOCK_PLUGIN_H

#include <opdock/opdock.h>

/* A call as a kernel gets it: checked, converted and with its results allocated. All of it is borrowed. No result
 * overlaps an argument, but that of an elementwise op may be the very same view as an operand. An elementwise op's
 * operands come as tensors of the kernel's dtype and the result's shape. No kernel is called if its results are empty,
 * but that of a collective op. */
typedef struct OpdockKernelCall {
  uint32_t struct_size;
  OpdockDType dtype; /* which of the kernel's dtypes this call is for */
  const OpdockValue* args;
  OpdockTensor* const* results;
  void* context;              /* from OpdockKernelDef */
  const OpdockStream* stream; /* on which to queue the work; null on the CPU */
} OpdockKernelCall;

/* May run on several threads at once. To fail, return opdock_api->fail(...). */
typedef OpdockStatus (*OpdockKernelFn)(const OpdockKernelCall* call);

enum {
  /* `output` is 64-byte aligned and too large to stay in cache: non-temporal stores pay. The core issues the fence. */
  OPDOCK_HINT_STREAM = 1
};

/* Computes `count` > 0 elements of an elementwise op on the CPU. `inputs` has one contiguous array per operand, in the
 * kernel's dtype (a Condition is bool), and `output` may equal one of them. Read the op's other arguments from `args`.
 * The core does the broadcasting, conversion, strides and threads. A block cannot decline. */
typedef OpdockStatus (*OpdockBlockFn)(const void* const* inputs, void* output, int64_t count, const OpdockValue* args,
                                      uint32_t hints);

/* Rows and columns of elements in CPU memory. Strides are in elements, and may be zero or negative. */
typedef struct OpdockTile {
  void* data;
  int64_t row_stride;
  int64_t column_stride;
  OpdockDType dtype;
} OpdockTile;

/* Copies between tiles of any two dtypes that do not overlap. It is `copy_`'s kernel on the CPU, and how the core's
 * loop gathers and converts for blocks. Here OPDOCK_HINT_STREAM says nothing of alignment. */
typedef void (*OpdockTileCopyFn)(const OpdockTile* from, const OpdockTile* to, int64_t rows, int64_t columns,
                                 uint32_t hints);

/* What a kernel takes besides contiguous tensors. The core copies whatever it does not take. */
enum { OPDOCK_TAKES_STRIDED_ARGS = 1, OPDOCK_TAKES_NEGATIVE_STRIDES = 2, OPDOCK_TAKES_STRIDED_RESULTS = 4 };
/* Also for `takes`: the block gives one bool whatever its operands hold, as `isnan` does for integers. The core then
 * need not gather them. */
enum { OPDOCK_IGNORES_OPERANDS = 8 };
/* Also for `takes`, on a device: an operand that is a number or a 0-d CPU tensor, and such a source of `copy_`, is not
 * uploaded. It comes as a 0-d CPU tensor, to be read before the kernel returns. Its dtype is what an uploaded one's
 * would be, except that an elementwise kernel for a half type gets float32, and must compute with that unrounded. */
enum { OPDOCK_TAKES_HOST_SCALARS = 16 };

typedef struct OpdockKernelDef {
  uint32_t struct_size;
  int32_t layout; /* that of the op's first sparse argument; 0 for whichever layouts the schema names */
  /* The op and the signature that the kernel was built for: OPDOCK_SCHEMA_NAME from the generated args.h. If the op has
   * since gained trailing arguments, the kernel serves calls that leave those at their defaults. */
  const char* schema;
  const char* device;
  OpdockDTypeSet dtypes;
  int32_t priority; /* the highest is tried first; the bundled plugins use 0 and 10 */
  uint32_t takes;
  const char* variant; /* a label for reports; may be null */
  OpdockKernelFn run;  /* set exactly one of these three */
  OpdockBlockFn block;
  OpdockTileCopyFn copy;
  void* context;
} OpdockKernelDef;

enum { OPDOCK_COPY_TO_DEVICE = 0, OPDOCK_COPY_TO_HOST, OPDOCK_COPY_ON_DEVICE };

/* A type of device. With `allocate`, `free` and `copy` alone it runs every op, by falling back to the CPU.
 *
 * Each function may run on several threads at once, and finds its device's index and `context` in `stream`. To fail,
 * it returns opdock_api->fail(...). Of each optional group, set every function or none. */
typedef struct OpdockDeviceDef {
  uint32_t struct_size;
  int32_t count;    /* of devices, 1 to 256 */
  const char* name; /* a lower-case letter, then such letters, digits and underscores */
  void* context;

  /* `bytes` is not zero. The core never reads through the address, but adds offsets to it and compares it: it must be
   * a multiple of 16, and allocations must not overlap. After OPDOCK_MEMORY_ERROR the core frees its cache and asks
   * again. */
  OpdockStatus (*allocate)(const OpdockStream* stream, size_t bytes, void** memory);
  /* No queued work uses `memory` any more. */
  void (*free)(const OpdockStream* stream, void* memory, size_t bytes);
  /* The two ranges do not overlap, and `direction` is an OPDOCK_COPY_* value. If the copy is only queued, the core
   * keeps the host's range alive and untouched until the stream is past it. */
  OpdockStatus (*copy)(const OpdockStream* stream, void* to, const void* from, size_t bytes, int32_t direction);

  /* Optional: with it, copies and kernels may return before their work is done. It waits for all the work on `stream`,
   * and returns the first error that this met. The stream must stay usable after an error. */
  OpdockStatus (*synchronize)(const OpdockStream* stream);

  /* Optional, with `synchronize`: further streams, which may run side by side. */
  OpdockStatus (*create_stream)(const OpdockStream* default_stream, void** handle);
  /* The stream is idle. */
  void (*destroy_stream)(const OpdockStream* stream);

  /* Optional, with `synchronize`: events, which spare the host from waiting. One marks the work queued so far. */
  OpdockStatus (*record_event)(const OpdockStream* stream, void** event);
  /* Holds back the later work of `stream`, but not the caller, until that work is done. */
  OpdockStatus (*wait_event)(const OpdockStream* stream, void* event);
  int32_t (*is_event_done)(const OpdockStream* stream, void* event);
  /* May come while the event, or a wait for it, is pending. */
  void (*destroy_event)(const OpdockStream* stream, void* event);

  /* Optional: host memory that the device copies fastest, aligned as above. */
  OpdockStatus (*allocate_pinned)(const OpdockStream* stream, size_t bytes, void** memory);
  void (*free_pinned)(const OpdockStream* stream, void* memory, size_t bytes);

  size_t cache_limit;  /* bytes of freed memory to keep per device, until the host says otherwise; 0 for 1 GiB */
  int32_t dlpack_type; /* its DLDeviceType; 0 if its tensors cannot be shared */

  /* Optional, with events: events for hosts, which otherwise cost a wait. A device that has these must keep its events
   * valid after their stream is destroyed, and may be asked about them with its default stream. */
  OpdockStatus (*record_timed_event)(const OpdockStream* stream, void** event);
  OpdockStatus (*synchronize_event)(const OpdockStream* stream, void* event);
  /* Both are timed, and done. */
  OpdockStatus (*elapsed_seconds)(const OpdockStream* stream, void* start, void* end, double* seconds);

  /* Optional, with streams and events: waits for all work on the device, on other libraries' streams too. The core
   * calls it before it reuses memory that such a stream may still be using. With it, DLPack exports do not block. */
  OpdockStatus (*synchronize_device)(const OpdockStream* stream);

  /* Optional: as `copy`, from the device `from_index` of this type, on which no work with `from` is pending. */
  OpdockStatus (*copy_from_peer)(const OpdockStream* stream, void* to, const void* from, size_t bytes,
                                 int32_t from_index);

  /* Optional, with streams: plans are replayed through these; see <opdock/device_graph.h>. */
  const struct OpdockDeviceGraphDef* graphs;
} OpdockDeviceDef;

struct OpdockFuserDef; /* <opdock/fusion.h> */
struct OpdockCacheDef; /* <opdock/caches.h> */

/* Collects what a plugin offers, until its initialiser returns. Any failure here refuses the whole plugin. */
typedef struct OpdockRegistrar OpdockRegistrar;
struct OpdockRegistrar {
  uint32_t struct_size;
  OpdockStatus (*add_op)(OpdockRegistrar* registrar, const OpdockOpDef* op);
  /* Copies `kernel` and its strings. */
  OpdockStatus (*add_kernel)(OpdockRegistrar* registrar, const OpdockKernelDef* kernel);
  /* Copies `device` and its name. A plugin that finds no hardware returns OPDOCK_DEVICE_ERROR instead. */
  OpdockStatus (*add_device)(OpdockRegistrar* registrar, const OpdockDeviceDef* device);
  /* These copy the struct and its strings. */
  OpdockStatus (*add_fuser)(OpdockRegistrar* registrar, const struct OpdockFuserDef* fuser);
  OpdockStatus (*add_cache)(OpdockRegistrar* registrar, const struct OpdockCacheDef* cache);
};

#define OPDOCK_TEXT_OF(token) #token
#define OPDOCK_TEXT(macro) OPDOCK_TEXT_OF(macro)
#define OPDOCK_MANIFEST_TEXT(name, version, claims) \
  "abi: " OPDOCK_TEXT(OPDOCK_ABI_VERSION) "\nname: " name "\nversion: " version "\n" claims

#ifdef __cplusplus
#define OPDOCK_C_LINKAGE extern "C"
#else
#define OPDOCK_C_LINKAGE
#endif

/* Claims say when a discovered plugin is needed; it is loaded no sooner, and may register nothing outside them. Each
 * takes one string of names separated by spaces. */
#define OPDOCK_SERVES_DEVICES(names) "devices: " names "\n"
#define OPDOCK_SERVES_OPS(names) "ops: " names "\n" /* without it: any op on those devices */
#define OPDOCK_DEFINES_NAMESPACES(names) "namespaces: " names "\n"

/* Defines the manifest, an ELF note that the loader reads without running any code, and the entry point, which calls
 * `OpdockStatus initialise(OpdockRegistrar*)`. An initialiser registers; it must not look up or call ops.
 *
 *   OPDOCK_PLUGIN("fast_relu", "1.0", OPDOCK_SERVES_DEVICES("cpu") OPDOCK_SERVES_OPS("relu"), initialise)
 */
#define OPDOCK_PLUGIN(name, version, claims, initialise)                                                          \
  __attribute__((used, section(".note.opdock"), aligned(4))) static const struct {                                \
    uint32_t owner_size, text_size, type;                                                                         \
    char owner[8];                                                                                                \
    char text[sizeof(OPDOCK_MANIFEST_TEXT(name, version, claims))];                                               \
  } opdock_manifest = {sizeof("opdock"), sizeof(OPDOCK_MANIFEST_TEXT(name, version, claims)), 1, "opdock",        \
                       OPDOCK_MANIFEST_TEXT(name, version, claims)};                                              \
  const OpdockApi* opdock_api;                                                                                    \
  __asm__(".hidden opdock_api");                                                                                  \
  OPDOCK_C_LINKAGE __attribute__((visibility("default"))) OpdockStatus opdock_plugin_entry(const OpdockApi* api,  \
                                                                                           OpdockRegistrar* to) { \
    opdock_api = api;                                                                                             \
    return initialise(to);                                                                                        \
  }

#endif
