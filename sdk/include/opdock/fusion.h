/* Fusers: how a plugin takes over several steps of a plan, to run them as one. See OpdockRegistrar::add_fuser. */
#ifndef OPDOCK_FUSION_H
#define OPDOCK_FUSION_H

#include <opdock/plugin.h>

/* One step of a plan. Its tensors are placeholders, with the shapes, strides and dtypes that they have at each replay.
 * Composites and decompositions are expanded, views are no steps, and copies and conversions are `copy_`. */
typedef struct OpdockNode {
  uint32_t struct_size;
  /* Whether this fuser may claim it. If not, the other fields may be null. An offered node is on the graph's device, is
   * not claimed yet, has no kernel of higher priority than the fuser, and only computes new strided tensors. */
  int32_t is_offered;
  const OpdockOp* op;
  const char* schema; /* read `args` only if this equals OPDOCK_SCHEMA_NAME from the generated args.h */
  /* As the shape rule left them. The operands of an elementwise op and the source of `copy_` may be numbers, or tensors
   * of any dtype and strides that broadcast to the result. */
  const OpdockValue* args;
  OpdockTensor* const* results; /* what it writes: for `copy_`, its first argument */
  int32_t result_count;
  OpdockDType dtype;  /* in which it computes */
  const char* plugin; /* whose kernel runs it otherwise; null for a fallback to the CPU */
  /* That kernel, if it is a block: a claim may call it with operands of `dtype`, for the bits that eager calls give. Of
   * `args` it reads only those that are not operands, which the claim must copy. */
  OpdockBlockFn block;
} OpdockNode;

/* Where the contents of a node's tensor come from and go. But for `constant`, this holds for all of its allocation. */
typedef struct OpdockFlow {
  uint32_t struct_size; /* set by the caller */
  /* Equal for views of one allocation with no write between them. Their `byte_offset`s say where each starts. */
  int32_t contents;
  int32_t producer;       /* the node that wrote them last; -1 for an input, a closed-over tensor or a constant */
  int32_t escapes;        /* whether the host can see them */
  const int32_t* readers; /* the nodes that need them, through any view: rising, and each once */
  int32_t reader_count;
  OpdockTensor* constant; /* the real tensor, if it is the same at every replay; else null. Never write it. */
} OpdockFlow;

/* One replay of a claim. All of it is borrowed. The tensors stand in the order of the claim's lists. What is to be
 * written overlaps nothing else. */
typedef struct OpdockFusedCall {
  uint32_t struct_size;
  int32_t read_count;
  int32_t write_count;
  OpdockTensor* const* reads;
  OpdockTensor* const* writes;
  void* scratch;              /* this call's own, on the device, with any contents; 64-byte aligned on the CPU */
  void* state;                /* from OpdockClaim */
  const OpdockStream* stream; /* on which to queue the work; null on the CPU */
} OpdockFusedCall;

enum {
  /* `run` may return OPDOCK_DECLINED, and the nodes' own kernels then run. The plan keeps their constants for that. */
  OPDOCK_CLAIM_MAY_DECLINE = 1
};

/* Its tensors are the very handles that its nodes have. */
typedef struct OpdockClaim {
  uint32_t struct_size;
  uint32_t flags;
  const char* label;    /* for reports, such as "convolution + relu" */
  const int32_t* nodes; /* offered ones, in any order; they need not be neighbours */
  /* A view of everything that the nodes take from outside. Constants may be left out, and the plan frees those that no
   * other step needs: pack or retain them. */
  OpdockTensor* const* reads;
  /* Results of the nodes: at least each that escapes, or that another node reads. Those left out never exist. */
  OpdockTensor* const* writes;
  int32_t node_count;
  int32_t read_count;
  int32_t write_count;
  int64_t scratch_bytes; /* served from the plan's workspace */
  int64_t state_bytes;   /* what `state` holds on to, such as packed weights; for reports */
  void* state;
  /* May run on several threads at once, and after the plugin is unloaded. To fail, return opdock_api->fail(...). */
  OpdockStatus (*run)(const OpdockFusedCall* call);
  /* May be null. Called once: when the plan ends, or at once if the claim is not accepted. */
  void (*destroy)(void* state);
} OpdockClaim;

/* A plan's steps, in the order of their recording. It and all that it gives are valid until `fuse` returns. */
typedef struct OpdockFusionGraph OpdockFusionGraph;
struct OpdockFusionGraph {
  uint32_t struct_size;
  int32_t node_count;
  OpdockDevice device;
  const OpdockNode* const* nodes;

  /* `tensor` is an argument or result of a node. */
  OpdockStatus (*flow)(OpdockFusionGraph* graph, const OpdockTensor* tensor, OpdockFlow* flow);
  /* A claim runs in the place of one of its nodes. This gives OPDOCK_DECLINED if none will do: a step among them needs
   * a result too soon, makes an operand too late, or overwrites one. Ask before any costly packing. */
  OpdockStatus (*can_claim)(OpdockFusionGraph* graph, const int32_t* nodes, int32_t count);
  /* Copies `claim` and its lists, and takes over its state. It declines as `can_claim` does. A claim that breaks a rule
   * above fails the capture with OPDOCK_PLUGIN_ERROR, whatever `fuse` returns. */
  OpdockStatus (*claim)(OpdockFusionGraph* graph, const OpdockClaim* claim);
  /* Gives an intermediate other strides, which must be positive and leave no gaps; steps that nobody claims then keep
   * that layout too. It declines unless the host cannot see it, it is written once, and each step that uses it is
   * unclaimed, takes any strides and has this very view. Those nodes get new handles, and a claim must list these. */
  OpdockStatus (*set_strides)(OpdockFusionGraph* graph, const OpdockTensor* tensor, const int64_t* strides);
};

typedef struct OpdockFuserDef {
  uint32_t struct_size;
  /* The highest chooses first; one plugin's equals go in the order added. It must differ from that of every other
   * plugin's fuser whose manifest claims one of the same ops on the device. */
  int32_t priority;
  const char* device;
  /* Called once per plan and device of that type, if the plugin's manifest claims one of the ops there. It may call ops
   * on constants, and may run on several threads at once. */
  OpdockStatus (*fuse)(OpdockFusionGraph* graph, void* context);
  void* context;
} OpdockFuserDef;

#endif
