/* The plugin ABI. A plugin is a shared library with one OPDOCK_PLUGIN; it links no opdock library. */
#ifndef OPDOCK_PLUGIN_H
#define OPDOCK_PLUGIN_H

#include <opdock/opdock.h>

/* A call as a kernel gets it: checked, converted and with its results allocated. All of it is borrowed. No result
 * overlaps an argument, but that of an elementwise op may be the very same view as an operand. An elementwise op's
 * operands come as tensors of the kernel's dtype and the result's shape. No kernel is called if its results are empty.
 */
typedef struct OpdockKernelCall {
  uint32_t struct_size;
  OpdockDType dtype; /* which of the kernel's dtypes this call is for */
  const OpdockValue* args;
  OpdockTensor* const* results;
  void* context; /* from OpdockKernelDef */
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

typedef struct OpdockKernelDef {
  uint32_t struct_size;
  int32_t layout;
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

/* Collects what a plugin offers, until its initialiser returns. Any failure here refuses the whole plugin. */
typedef struct OpdockRegistrar OpdockRegistrar;
struct OpdockRegistrar {
  uint32_t struct_size;
  OpdockStatus (*add_op)(OpdockRegistrar* registrar, const OpdockOpDef* op);
  /* Copies `kernel` and its strings. */
  OpdockStatus (*add_kernel)(OpdockRegistrar* registrar, const OpdockKernelDef* kernel);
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
