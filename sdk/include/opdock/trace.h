/* Recording where the time goes, as a timeline and as totals. Reached through opdock_api->trace. */
#ifndef OPDOCK_TRACE_H
#define OPDOCK_TRACE_H

#include <opdock/opdock.h>

/* Sees the calls of all threads that begin and end while it runs. Any number may run at once. */
typedef struct OpdockTrace OpdockTrace;

#define OPDOCK_TRACE_DEFAULT_EVENTS 500000

/* The totals of the events that agree in all of the strings. Those are empty where they do not apply, and last until
 * the callback returns. Times are the calling thread's: on an asynchronous device, those of queueing the work. */
typedef struct OpdockTraceRow {
  uint32_t struct_size;
  const char* kind;  /* call, capture, replay, step, copy, transfer, fallback or wait */
  const char* name;  /* as on the timeline */
  const char* op;    /* the one that was called, or for which the work was done */
  const char* route; /* kernel, widened, decomposed, composite or fallback */
  const char* plugin;
  const char* variant;
  const char* device;
  const char* dtype;
  int64_t events;
  int64_t declined; /* how often a kernel passed one of these calls on */
  int64_t failed;
  int64_t bytes; /* written by copies and transfers */
  double seconds;
  double self_seconds; /* without the events nested in these */
} OpdockTraceRow;

typedef struct OpdockTraceInfo {
  uint32_t struct_size; /* set by the caller */
  int32_t is_running;
  int64_t events;         /* on the timeline */
  int64_t dropped_events; /* past the limit, and so only in the totals */
  double seconds;         /* from its start to its stop, or to now */
} OpdockTraceInfo;

typedef void (*OpdockTraceRowFn)(void* context, const OpdockTraceRow* row);

/* All but `destroy` may be called on one trace by several threads at once, and while it runs. */
typedef struct OpdockTraceApi {
  uint32_t struct_size;

  /* The timeline keeps the first `max_events`. `path` may be null; else it must be writable now, and `stop` saves the
   * trace there. The caller ends with `destroy`. */
  OpdockStatus (*start)(const char* path, int64_t max_events, OpdockTrace** out);
  /* Does nothing the second time. If the file cannot be written, the trace is stopped and whole all the same. */
  OpdockStatus (*stop)(OpdockTrace* trace);
  /* Stops it first, and logs any error of that. Accepts null. */
  void (*destroy)(OpdockTrace* trace);

  /* Writes the timeline as Chrome's JSON, which Perfetto opens, whole or not at all. */
  OpdockStatus (*save)(const OpdockTrace* trace, const char* path);
  /* Hands `visit` the totals as one text of tables. */
  OpdockStatus (*summary)(const OpdockTrace* trace, OpdockTextFn visit, void* context);
  /* Visits the totals, by falling self time. */
  OpdockStatus (*list_rows)(const OpdockTrace* trace, OpdockTraceRowFn visit, void* context);
  OpdockStatus (*info)(const OpdockTrace* trace, OpdockTraceInfo* info);
  /* Whether any trace runs. A binding that answers some calls itself should then leave them to the ops. */
  int32_t (*is_tracing)(void);
} OpdockTraceApi;

#endif
