/* An op's definition as data. opgen writes these from YAML; hosts read them to describe ops. */
#ifndef OPDOCK_SCHEMA_H
#define OPDOCK_SCHEMA_H

#include <opdock/types.h>

/* A registered op, or one overload of it. Valid until the process ends. */
typedef struct OpdockOp OpdockOp;

/* The type of an argument or result, and the kind of value in which a rule or kernel receives it. */
enum {
  OPDOCK_TYPE_TENSOR = 0,
  OPDOCK_TYPE_OPERAND,   /* a tensor or a number */
  OPDOCK_TYPE_CONDITION, /* a bool tensor, which takes no part in promotion */
  OPDOCK_TYPE_TENSORS,
  OPDOCK_TYPE_SCALAR, /* any number, as it was given */
  OPDOCK_TYPE_BOOL,
  OPDOCK_TYPE_INT,
  OPDOCK_TYPE_FLOAT, /* an integer is converted */
  OPDOCK_TYPE_INTS,
  OPDOCK_TYPE_FLOATS,
  OPDOCK_TYPE_CHOICE, /* given as a string, received as the INT position of that string in `choices` */
  OPDOCK_TYPE_DTYPE,  /* may be given by name */
  OPDOCK_TYPE_DEVICE, /* may be given by name */
  OPDOCK_TYPE_NONE,   /* takes None alone; tells overloads apart */
  /* A GENERATOR, None for the default one, or a RANDOM_STATE. The core steps a generator once per call, so kernels and
   * decompositions receive a RANDOM_STATE. Shape rules and composites receive what was given. */
  OPDOCK_TYPE_GENERATOR
};

enum {
  OPDOCK_ARG_OPTIONAL = 1,
  OPDOCK_ARG_KEYWORD_ONLY = 2,
  OPDOCK_ARG_WRITTEN = 4, /* the op changes this tensor. On a result: it is the first such argument. */
  OPDOCK_ARG_DIVISOR = 8, /* an integer zero in this operand is an error */
  OPDOCK_ARG_CSR = 16,    /* a TENSOR with either or both of these two is sparse, of such a layout */
  OPDOCK_ARG_COO = 32
};

/* What stands for None in an elementwise op: a limit of the result's dtype. */
enum { OPDOCK_LIMIT_UNSET = 0, OPDOCK_LIMIT_LOWEST, OPDOCK_LIMIT_HIGHEST, OPDOCK_LIMIT_MINUS_INF, OPDOCK_LIMIT_INF };

typedef struct OpdockArgDef {
  uint32_t struct_size; /* also the step to the next one in an array */
  int32_t type;
  const char* name; /* empty for an unnamed result */
  uint32_t flags;
  int32_t repeat;             /* INTS: a lone integer stands for this many copies of itself; 0 refuses one */
  OpdockValue default_value;  /* of kind DEFAULT where the argument is required */
  const char* const* choices; /* CHOICE: the strings, then null */
  int32_t if_none;
} OpdockArgDef;

typedef struct OpdockResultSpec {
  OpdockDType dtype;
  int32_t ndim;
  const OpdockTensor* order_like; /* null, or a tensor of the same rank whose order of strides the result keeps */
  int64_t shape[OPDOCK_MAX_RANK];
} OpdockResultSpec;

/* What a shape rule reads and fills in. It must not read tensor data. */
typedef struct OpdockInference {
  uint32_t struct_size;
  OpdockDType dtype; /* selects the kernel; starts as the dtype of the first tensor */
  const OpdockOp* op;
  OpdockValue* args;         /* the rule may rewrite any but tensors, so that kernels see one canonical form */
  OpdockDType* convert_to;   /* per argument: the dtype in which kernels get that tensor; starts as -1, unchanged */
  OpdockResultSpec* results; /* one per result */
  int64_t* spare_integers;   /* room for 2 * OPDOCK_MAX_RANK integers of rewritten lists, valid for the call */
} OpdockInference;

typedef OpdockStatus (*OpdockShapeFn)(OpdockInference* inference);
typedef OpdockStatus (*OpdockCheckFn)(const OpdockValue* args, OpdockDType dtype);
/* Computes an op through other ops, and stores values that the caller then owns in `results`. */
typedef OpdockStatus (*OpdockComposeFn)(const OpdockValue* args, OpdockValue* results);

enum {
  OPDOCK_OP_ELEMENTWISE = 1,       /* the core broadcasts and promotes; `shape` is null */
  OPDOCK_OP_PROMOTES_TO_FLOAT = 2, /* bool and integer operands become float32 */
  OPDOCK_OP_RETURNS_BOOL = 4,
  OPDOCK_OP_RETURNS_REAL = 8,   /* complex operands give their real dtype */
  OPDOCK_OP_COMPOSITE = 16,     /* `decompose` is the op on every device; it takes no kernels */
  OPDOCK_OP_VIEW = 32,          /* results may share the first argument's memory */
  OPDOCK_OP_HAS_OUT = 64,       /* results may be written into the caller's tensors */
  OPDOCK_OP_HAS_IN_PLACE = 128, /* NAME_ is NAME with its first argument as the output */
  OPDOCK_OP_METHOD = 256,       /* bindings offer it as a method of its first argument */
  OPDOCK_OP_COLLECTIVE = 512    /* other processes take part: it runs on empty tensors too, and no plan drops it */
};

/* Everything that it points to must stay valid until the process ends. */
typedef struct OpdockOpDef {
  uint32_t struct_size;
  uint32_t flags;
  const char* name;      /* "add", "acme::swish"; an overload adds a label: "arange.end" */
  const char* signature; /* as in the YAML, with defaults */
  const char* schema;    /* name and types alone; a kernel quotes it (see OpdockKernelDef) */
  const char* doc;
  const OpdockArgDef* args;
  const OpdockArgDef* results;
  int32_t arg_count;
  int32_t result_count;
  OpdockDTypeSet dtypes; /* after promotion */
  int32_t cost;          /* of one element, where `add` is 1; decides how soon threads pay */
  OpdockShapeFn shape;
  OpdockCheckFn check;          /* elementwise ops; may be null */
  OpdockComposeFn decompose;    /* null for a primitive */
  const char* const* uses;      /* the ops that `decompose` calls, then null */
  const char* const* aliases;   /* further names, then null */
  const char* deprecated_since; /* null unless deprecated */
  const char* replacement;
  const char* checking; /* a JSON object: the YAML's `examples`, `samples`, `bound` and `oracle` */
} OpdockOpDef;

#endif
