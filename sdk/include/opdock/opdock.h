/* The host API: one table of functions, the same for hosts and plugins. */
#ifndef OPDOCK_OPDOCK_H
#define OPDOCK_OPDOCK_H

#include <opdock/schema.h>
#include <opdock/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensorVersioned;

/* A point in the work of one stream. */
typedef struct OpdockEvent OpdockEvent;

enum {
  OPDOCK_PLUGIN_FOUND = 0,
  OPDOCK_PLUGIN_LOADED,
  OPDOCK_PLUGIN_REFUSED,
  OPDOCK_PLUGIN_UNLOADED,
  OPDOCK_PLUGIN_UNAVAILABLE /* refused because it found no hardware */
};

/* The strings of this and the next struct last until the callback that received them returns. */
typedef struct OpdockPluginInfo {
  uint32_t struct_size;
  int32_t state; /* FOUND: its manifest is read, and it loads on first use */
  const char* name;
  const char* version;
  const char* path;
  const char* reason; /* why it, or some of its kernels, were refused; else empty */
  int32_t op_count;
  int32_t kernel_count;
} OpdockPluginInfo;

enum {
  OPDOCK_ROUTE_KERNEL = 0,
  OPDOCK_ROUTE_WIDENED,
  OPDOCK_ROUTE_DECOMPOSED,
  OPDOCK_ROUTE_COMPOSITE,
  OPDOCK_ROUTE_FALLBACK /* to the CPU, through copies */
};

/* One way to serve an op. */
typedef struct OpdockCandidateInfo {
  uint32_t struct_size;
  int32_t route;
  const char* plugin;  /* that of the kernel, or the one that defines the op */
  const char* variant; /* the kernel's own label, such as its instruction set */
  int32_t priority;
  OpdockDType dtype;  /* in which it computes */
  int32_t rank;       /* 0 is tried first, 1 if that declines, and so on; -1 never */
  const char* reason; /* why it is not first; else empty */
} OpdockCandidateInfo;

/* Which calls on a device may fall back to the CPU. The others fail with OPDOCK_DEVICE_ERROR. */
enum {
  OPDOCK_FALLBACK_ANY = 0,
  OPDOCK_FALLBACK_COPIES, /* conversions and changes of layout alone */
  OPDOCK_FALLBACK_NONE    /* strict mode */
};

/* The calls of one op that fell back to the CPU, for one device type and dtype. */
typedef struct OpdockFallbackInfo {
  uint32_t struct_size;
  OpdockDType dtype;
  const char* op;
  const char* device;
  int64_t calls;
  double seconds; /* in all, with their copies */
} OpdockFallbackInfo;

/* What the library holds of one device's memory. */
typedef struct OpdockMemoryInfo {
  uint32_t struct_size; /* set by the caller */
  int64_t used_bytes;
  int64_t cached_bytes;
  int64_t allocations; /* how often it has asked the plugin for memory */
} OpdockMemoryInfo;

enum { OPDOCK_ISA_BASELINE = 0, OPDOCK_ISA_AVX2, OPDOCK_ISA_AVX512 };

typedef void (*OpdockRangeFn)(void* context, int64_t begin, int64_t end);
typedef void (*OpdockTextFn)(void* context, const char* text);
typedef void (*OpdockOpFn)(void* context, const OpdockOp* op);
typedef void (*OpdockPluginFn)(void* context, const OpdockPluginInfo* plugin);
typedef void (*OpdockDeviceFn)(void* context, OpdockDevice device);
typedef void (*OpdockFallbackFn)(void* context, const OpdockFallbackInfo* fallback);
typedef void (*OpdockCandidateFn)(void* context, const OpdockOp* op, const OpdockCandidateInfo* candidate);

/* Any thread may call any function. A tensor stored through an `out` pointer is a new reference for the caller to
 * release. A function that fails stores nothing. */
typedef struct OpdockApi {
  uint32_t struct_size;
  uint32_t abi_version;
  const char* version;

  /* ---- Errors ---- */
  /* The cause of this thread's latest error; valid until its next. */
  const char* (*error_message)(void);
  /* Records a copy of `message` as that cause and returns `status`. */
  OpdockStatus (*fail)(OpdockStatus status, const char* message);
  /* Replaces where warnings go (at first, standard error). A null `log` silences them. */
  void (*set_log)(OpdockTextFn log, void* context);

  /* ---- Tensors ---- */
  /* A contiguous tensor whose elements are not set. */
  OpdockStatus (*tensor_empty)(const int64_t* shape, int32_t ndim, OpdockDType dtype, OpdockDevice device,
                               OpdockTensor** out);
  /* Likewise with the shape of `model`, and with no gaps but its dimensions laid out in the same order. */
  OpdockStatus (*tensor_empty_like)(const OpdockTensor* model, OpdockDType dtype, OpdockDevice device,
                                    OpdockTensor** out);
  /* Wraps the caller's memory, which `view` describes by data, shape, strides (null: contiguous), ndim, dtype, device
   * and the READ_ONLY flag. `deleter`, if not null, gets `context` when the last view of it goes; not on failure. */
  OpdockStatus (*tensor_wrap)(const OpdockTensor* view, void (*deleter)(void* context), void* context,
                              OpdockTensor** out);
  /* A view of `base`'s memory that starts `offset` elements of `dtype` past `base->data`. It must lie inside the
   * allocation. */
  OpdockStatus (*tensor_view)(OpdockTensor* base, const int64_t* shape, const int64_t* strides, int32_t ndim,
                              int64_t offset, OpdockDType dtype, OpdockTensor** out);
  void (*tensor_retain)(OpdockTensor* tensor);
  /* Accepts null. */
  void (*tensor_release)(OpdockTensor* tensor);
  /* Shares memory, and on success owns `managed`. Elements that are not aligned for their dtype are copied. */
  OpdockStatus (*from_dlpack)(struct DLManagedTensorVersioned* managed, OpdockTensor** out);
  /* Shares memory, once the device has finished with it. The caller owns `*out`, and ends with its deleter. */
  OpdockStatus (*to_dlpack)(OpdockTensor* tensor, struct DLManagedTensorVersioned** out);

  /* ---- Devices ---- */
  /* From "cpu", "meta" or "NAME:INDEX". */
  OpdockStatus (*find_device)(const char* name, OpdockDevice* out);
  /* Null for an unknown type; else valid until the process ends. */
  const char* (*device_type_name)(int32_t type);
  /* Visits each device but `cpu` and `meta`, after loading the plugins that may bring one. */
  OpdockStatus (*list_devices)(OpdockDeviceFn visit, void* context);
  /* Waits for the work on all streams of `device`, and returns the first error that it met. */
  OpdockStatus (*synchronize)(OpdockDevice device);
  OpdockStatus (*memory_info)(OpdockDevice device, OpdockMemoryInfo* info);
  /* As set_cache_limit, for one device. */
  OpdockStatus (*set_device_cache_limit)(OpdockDevice device, size_t bytes);
  /* Takes an OPDOCK_FALLBACK_* value, for all threads. */
  OpdockStatus (*set_fallback)(int32_t allowed);
  /* Visits the fallbacks so far, costliest first. With `reset` set, counting then starts afresh. */
  OpdockStatus (*list_fallbacks)(int32_t reset, OpdockFallbackFn visit, void* context);

  /* ---- Streams. The library orders work on one tensor's memory across streams by itself. ---- */
  /* A new stream if `handle` is null. Otherwise it stands for that stream of the host's, which must outlive it. */
  OpdockStatus (*create_stream)(OpdockDevice device, void* handle, const OpdockStream** out);
  /* Waits for its work first. A thread for which it was current goes back to the default stream. */
  OpdockStatus (*destroy_stream)(const OpdockStream* stream);
  /* Where this thread's calls on `device` go. */
  OpdockStatus (*current_stream)(OpdockDevice device, const OpdockStream** out);
  OpdockStatus (*set_current_stream)(const OpdockStream* stream);
  OpdockStatus (*synchronize_stream)(const OpdockStream* stream);
  /* As tensor_empty on the CPU, in memory that `device` copies fastest. */
  OpdockStatus (*tensor_empty_pinned)(const int64_t* shape, int32_t ndim, OpdockDType dtype, OpdockDevice device,
                                      OpdockTensor** out);
  /* As `copy_`, but a plain transfer between the CPU and a device is not waited for: leave the CPU tensor's elements
   * alone until the stream has been synchronised. */
  OpdockStatus (*copy_async)(OpdockTensor* target, OpdockTensor* source);

  /* ---- Ops ---- */
  /* By name or alias, which gives the first overload, or by "NAME.LABEL". */
  OpdockStatus (*find_op)(const char* name, const OpdockOp** out);
  const OpdockOpDef* (*op_def)(const OpdockOp* op);
  /* Null after the last. */
  const OpdockOp* (*next_overload)(const OpdockOp* op);
  /* Visits every overload of every op, sorted by name. */
  OpdockStatus (*list_ops)(OpdockOpFn visit, void* context);
  /* Calls exactly `op` with its first `arg_count` arguments, keyword-only ones among them; the rest take defaults.
   * `results` has a slot per result. A zeroed slot receives a value that the caller owns. A slot that holds a tensor is
   * `out=`: that tensor is written and the slot stays as it is. */
  OpdockStatus (*call)(const OpdockOp* op, const OpdockValue* args, int32_t arg_count, OpdockValue* results);
  /* As `call`, but by the op's decomposition, whatever kernels it has: the reference against which to judge those. */
  OpdockStatus (*call_decomposition)(const OpdockOp* op, const OpdockValue* args, int32_t arg_count,
                                     OpdockValue* results);
  /* Matches arguments as Python does to `op` or the first later overload that takes them. `values` holds the positional
   * ones, then one per keyword. Stores that overload, and its arguments in `args`, which has room for OPDOCK_MAX_ARGS.
   */
  OpdockStatus (*bind)(const OpdockOp* op, const OpdockValue* values, int32_t positional_count,
                       const char* const* keywords, int32_t keyword_count, const OpdockOp** overload,
                       OpdockValue* args);
  /* Makes a TENSORS result that holds a new reference to each tensor. */
  OpdockStatus (*tensor_list)(OpdockTensor* const* tensors, int32_t count, OpdockValue* out);
  /* Releases what a result owns, and zeroes it. */
  void (*value_release)(OpdockValue* result);

  /* ---- Plugins and dispatch ---- */
  /* Discovery is on at first. It runs once, when an op or plugin is first asked for; switch it off before that. */
  OpdockStatus (*set_discovery)(int32_t enabled);
  /* Adds a file, or the `.so` files of a folder, to those discovered: each is loaded when it is first needed. */
  OpdockStatus (*discover_plugins)(const char* path);
  /* Loads the whole plugin now, or none of it. If the file has been rebuilt since it was loaded, the new code replaces
   * the old in one step, and a handle of an op whose argument types are unchanged leads to the new op. */
  OpdockStatus (*load_plugin)(const char* path);
  /* Withdraws the plugin's ops, kernels and devices. Its code stays mapped, so running calls and live tensors stay
   * valid. */
  OpdockStatus (*unload_plugin)(const char* name);
  /* With `load` set, first loads each plugin that is only found. */
  OpdockStatus (*list_plugins)(int32_t load, OpdockPluginFn visit, void* context);
  /* Visits the candidates for operands of `dtype` on `device` in the order tried, then those never tried. */
  OpdockStatus (*explain)(const OpdockOp* op, OpdockDevice device, OpdockDType dtype, OpdockCandidateFn visit,
                          void* context);
  /* Has `observer` told, on the calling thread, what served each call from now on; null ends that. A call on another
   * thread may still reach the old observer after this returns. */
  void (*observe)(OpdockCandidateFn observer, void* context);

  /* ---- CPU resources ---- */
  /* Covers [0, count) with disjoint ranges of at least `grain`, at most one per thread, and returns when all are done.
   * Inside another parallel_for it runs on the calling thread. `body` must not throw. */
  void (*parallel_for)(int64_t count, int64_t grain, OpdockRangeFn body, void* context);
  int32_t (*num_threads)(void);
  OpdockStatus (*set_num_threads)(int32_t count);
  /* The best instruction set that this machine has and OPDOCK_ISA allows. */
  int32_t (*cpu_isa)(void);
  /* Sets how many bytes of freed large buffers are kept for reuse, and frees any beyond that. */
  void (*set_cache_limit)(size_t bytes);
  size_t (*cached_bytes)(void);

  /* ---- Files: .npy and .safetensors ---- */
  /* `name` picks a tensor of a safetensors file. It may be null where the file holds just one. */
  OpdockStatus (*load_tensor)(const char* path, const char* name, OpdockTensor** out);
  OpdockStatus (*list_tensors)(const char* path, OpdockTextFn visit, void* context);
  /* Writes the format that `path` ends in, whole or not at all. A .npy file takes one tensor and ignores `names`. */
  OpdockStatus (*save_tensors)(const char* path, const char* const* names, OpdockTensor* const* tensors, int32_t count);

  /* ---- Events. Errors of the work that they mark are left for the synchronisation of a stream. ---- */
  /* Marks the work queued on `stream` so far. The caller ends with destroy_event, before or after the stream's end. */
  OpdockStatus (*record_event)(const OpdockStream* stream, int32_t timed, OpdockEvent** out);
  /* Holds back the later work of `stream` until that work is done. For another device's event, the caller waits. */
  OpdockStatus (*wait_event)(const OpdockStream* stream, const OpdockEvent* event);
  int32_t (*is_event_done)(const OpdockEvent* event);
  OpdockStatus (*synchronize_event)(const OpdockEvent* event);
  /* Waits for two timed events of one device, and gives the time from the first to the second. */
  OpdockStatus (*elapsed_seconds)(const OpdockEvent* start, const OpdockEvent* end, double* out);
  /* Accepts null. */
  void (*destroy_event)(OpdockEvent* event);

  /* ---- DLPack with streams. `handle` is the other library's stream, or null for the device's default one. ---- */
  /* Its DLDeviceType; 0 if its tensors cannot be shared. */
  int32_t (*dlpack_device_type)(OpdockDevice device);
  /* As to_dlpack, but it is that stream which waits for the tensor's pending work, not the caller. */
  OpdockStatus (*to_dlpack_on_stream)(OpdockTensor* tensor, void* handle, struct DLManagedTensorVersioned** out);
  /* As from_dlpack, for a tensor with work pending on that stream. The current stream waits for it. */
  OpdockStatus (*from_dlpack_on_stream)(struct DLManagedTensorVersioned* managed, void* handle, OpdockTensor** out);

  /* The stream that is current on `device` until a thread chooses another. */
  OpdockStatus (*default_stream)(OpdockDevice device, const OpdockStream** out);

  /* As load_tensor, but the tensor lies on the file's own pages, unless it holds bools or the file misaligns it.
   * Writing to it never changes the file. While it lives, nothing may truncate the file or write to it in place. */
  OpdockStatus (*map_tensor)(const char* path, const char* name, OpdockTensor** out);

  /* ---- Sparse tensors. A call with one goes to the first overload of the op that takes its layout. ---- */
  /* Shares `parts`, whose shapes, dtypes and devices it checks, but not their elements: kernels trust those. For
   * indices that may be wrong or out of order, call the op `sparse_csr_tensor` or `sparse_coo_tensor`. */
  OpdockStatus (*sparse_assemble)(int32_t layout, const int64_t* shape, int32_t ndim, const OpdockSparseParts* parts,
                                  OpdockTensor** out);
  /* Null for a strided tensor; else borrowed from `tensor`. All parts but the values are read-only. */
  const OpdockSparseParts* (*sparse_parts)(const OpdockTensor* tensor);
  /* As `explain`, for calls of this overload whose first sparse argument has `layout`. */
  OpdockStatus (*explain_layout)(const OpdockOp* op, OpdockDevice device, OpdockDType dtype, int32_t layout,
                                 OpdockCandidateFn visit, void* context);

  /* ---- Generators of random numbers ---- */
  /* A new one, at seed 0 and offset 0. The caller ends with generator_release. */
  OpdockStatus (*create_generator)(OpdockGenerator** out);
  /* The one that serves calls that name none. It is seeded from the system, and valid until the process ends. */
  OpdockGenerator* (*default_generator)(void);
  void (*generator_retain)(OpdockGenerator* generator);
  /* Accepts null. */
  void (*generator_release)(OpdockGenerator* generator);
  /* Stores the state, and then adds `steps` to its offset, all at once. With 0 steps it only reads. */
  OpdockStatus (*step_generator)(OpdockGenerator* generator, uint64_t steps, OpdockRandomState* out);
  OpdockStatus (*set_generator_state)(OpdockGenerator* generator, OpdockRandomState state);
  /* Sets a seed drawn from the system, and offset 0, and stores that seed. */
  OpdockStatus (*seed_generator)(OpdockGenerator* generator, uint64_t* out);

  /* 0 if the tensor is READ_ONLY, and for as long as a sparse tensor has its indices in the same allocation. */
  int32_t (*tensor_is_writable)(const OpdockTensor* tensor);
  /* Stores `data`. A placeholder is an error, unless it is new: then it gets memory, to be filled before its first use.
   */
  OpdockStatus (*tensor_elements)(OpdockTensor* tensor, void** out);

  /* ---- Further tables, each with a header of its own ---- */
  const struct OpdockPlanApi* plans;   /* <opdock/capture.h> */
  const struct OpdockTraceApi* trace;  /* <opdock/trace.h> */
  const struct OpdockCacheApi* caches; /* <opdock/caches.h> */
} OpdockApi;

/* libopdock exports this to hosts. In a plugin, OPDOCK_PLUGIN defines it, and it is set before the plugin's code runs.
 */
extern const OpdockApi* opdock_api;

#ifdef __cplusplus
}
#endif

#endif
