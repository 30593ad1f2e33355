/* The data that crosses every opdock boundary: statuses, dtypes, devices, tensors and argument values. */
#ifndef OPDOCK_TYPES_H
#define OPDOCK_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* Structs grow only at the end and enums only gain values, so this changes only if that promise is broken. */
#define OPDOCK_ABI_VERSION 1

#define OPDOCK_MAX_RANK 32
#define OPDOCK_MAX_ARGS 24
#define OPDOCK_MAX_RESULTS 6
#define OPDOCK_MAX_OPERANDS 8 /* tensor arguments of one elementwise op */
#define OPDOCK_MAX_STREAMS 64 /* at one time on one device, the default among them */

/* After an error, OpdockApi::error_message gives the cause. */
typedef int32_t OpdockStatus;
enum {
  OPDOCK_OK = 0,
  OPDOCK_DECLINED, /* from a kernel only: it wrote nothing, and the next candidate takes the call */
  OPDOCK_TYPE_ERROR,
  OPDOCK_VALUE_ERROR,
  OPDOCK_INDEX_ERROR,
  OPDOCK_MEMORY_ERROR,
  OPDOCK_DEVICE_ERROR,
  OPDOCK_PLUGIN_ERROR,
  OPDOCK_FILE_ERROR
};

typedef int32_t OpdockDType;
enum {
  OPDOCK_BOOL = 0,
  OPDOCK_UINT8,
  OPDOCK_INT8,
  OPDOCK_INT16,
  OPDOCK_INT32,
  OPDOCK_INT64,
  OPDOCK_FLOAT16,
  OPDOCK_BFLOAT16,
  OPDOCK_FLOAT32,
  OPDOCK_FLOAT64,
  OPDOCK_COMPLEX64,
  OPDOCK_COMPLEX128,
  OPDOCK_UINT16, /* the last three are for storage and casts only */
  OPDOCK_UINT32,
  OPDOCK_UINT64
};

typedef uint32_t OpdockDTypeSet;
#define OPDOCK_DTYPE_BIT(dtype) ((OpdockDTypeSet)1 << (dtype))

/* `type` numbers a device name in this process (see OpdockApi::find_device). Only these two are fixed. */
typedef struct OpdockDevice {
  int32_t type;
  int32_t index;
} OpdockDevice;
enum { OPDOCK_DEVICE_CPU = 0, OPDOCK_DEVICE_META = 1 };

/* A queue of work on one device, which runs in order. Each device has a default one, even if it works synchronously.
 * Only the library makes this struct. */
typedef struct OpdockStream {
  uint32_t struct_size;
  OpdockDevice device;
  void* handle;  /* the plugin's own, from OpdockDeviceDef::create_stream; null for the default stream */
  void* context; /* from OpdockDeviceDef */
} OpdockStream;

enum { OPDOCK_LAYOUT_STRIDED = 0, OPDOCK_LAYOUT_CSR, OPDOCK_LAYOUT_COO };

enum {
  OPDOCK_TENSOR_CONTIGUOUS = 1, /* row-major with no gaps; set on every empty tensor */
  OPDOCK_TENSOR_READ_ONLY = 2,
  OPDOCK_TENSOR_PLACEHOLDER = 4 /* from a capture: it has no elements, and `data` serves only to compare addresses */
};

/* A strided view with DLPack's conventions. Only the library makes one; it is reference-counted, and its fields never
 * change, so any thread may read them while it holds a reference. One of another `layout` is sparse: its `data` is
 * null, its strides are zero, and its entries are in its OpdockSparseParts. */
typedef struct OpdockTensor {
  void* data;             /* the element at index (0, ..., 0), aligned for its dtype; null on `meta` */
  const int64_t* shape;   /* `ndim` sizes */
  const int64_t* strides; /* `ndim` steps, in elements; may be zero or negative */
  int64_t numel;
  int64_t byte_offset; /* how far `data` lies past the start of its allocation */
  OpdockDevice device;
  int32_t ndim;
  OpdockDType dtype;
  int32_t layout;
  uint32_t flags;
} OpdockTensor;

/* The entries of a sparse tensor, in row-major order and each position once. The parts are contiguous strided tensors
 * on its device. The first two have one dtype, int32 or int64. */
typedef struct OpdockSparseParts {
  uint32_t struct_size;
  OpdockTensor* row_starts; /* CSR: [rows + 1], rising from 0 to nnz. COO: null */
  OpdockTensor* indices;    /* CSR: the columns, [nnz]. COO: [ndim, nnz] */
  OpdockTensor* values;     /* [nnz] */
} OpdockSparseParts;

/* What a random op's values are a pure function of, together with each element's index. */
typedef struct OpdockRandomState {
  uint64_t seed;
  uint64_t offset;
} OpdockRandomState;

/* Holds an OpdockRandomState, and hands out each offset once. It is reference-counted, and serves every device. */
typedef struct OpdockGenerator OpdockGenerator;

enum {
  OPDOCK_VALUE_DEFAULT = 0, /* as an argument: its default. As a result slot: make a new one. */
  OPDOCK_VALUE_NONE,
  OPDOCK_VALUE_BOOL,    /* as.integer, 0 or 1 */
  OPDOCK_VALUE_INT,     /* as.integer */
  OPDOCK_VALUE_UINT,    /* as.integer, to be read as uint64_t; only for numbers above INT64_MAX */
  OPDOCK_VALUE_FLOAT,   /* as.real */
  OPDOCK_VALUE_COMPLEX, /* as.parts: real, then imaginary */
  OPDOCK_VALUE_TENSOR,
  OPDOCK_VALUE_TENSORS, /* as.tensors, `count` long */
  OPDOCK_VALUE_INTS,    /* as.integers, `count` long */
  OPDOCK_VALUE_REALS,   /* as.reals, `count` long */
  OPDOCK_VALUE_STRING,  /* as.string: UTF-8, ending in a zero byte */
  OPDOCK_VALUE_DTYPE,   /* as.integer */
  OPDOCK_VALUE_DEVICE,
  OPDOCK_VALUE_GENERATOR,   /* as.generator */
  OPDOCK_VALUE_RANDOM_STATE /* as.random_state */
};

/* An argument, which borrows what it points to for the length of a call, or a result, which owns it. */
typedef struct OpdockValue {
  int32_t kind;
  int32_t count;
  union {
    int64_t integer;
    double real;
    double parts[2];
    OpdockTensor* tensor;
    OpdockTensor* const* tensors;
    const int64_t* integers;
    const double* reals;
    const char* string;
    OpdockDevice device;
    OpdockGenerator* generator;
    OpdockRandomState random_state;
  } as;
} OpdockValue;

#endif
