/* Every cache in the process, by name: listed, limited and emptied through opdock_api->caches. */
#ifndef OPDOCK_CACHES_H
#define OPDOCK_CACHES_H

#include <opdock/opdock.h>

#define OPDOCK_CACHE_UNLIMITED INT64_MAX
#define OPDOCK_CACHE_SIZE_UNKNOWN (-1)

/* The strings last until the callback returns. */
typedef struct OpdockCacheInfo {
  uint32_t struct_size;
  const char* name; /* a device's name for its freed buffers; OWNER.WHAT for any other */
  const char* unit; /* of the two numbers, such as "bytes" or "entries" */
  int64_t size;     /* or OPDOCK_CACHE_SIZE_UNKNOWN */
  int64_t limit;
} OpdockCacheInfo;
typedef void (*OpdockCacheFn)(void* context, const OpdockCacheInfo* cache);

/* Any thread may call these, while others compute. Naming a cache loads the plugin that has it. */
typedef struct OpdockCacheApi {
  uint32_t struct_size;
  /* Those of the core and of the loaded plugins. With `load`, plugins that are only found are loaded first. */
  OpdockStatus (*list)(int32_t load, OpdockCacheFn visit, void* context);
  /* Also frees what is beyond `limit`. At 0 the cache keeps nothing. */
  OpdockStatus (*set_limit)(const char* name, int64_t limit);
  /* Frees what the cache holds, and leaves its limit. A null `name` means all of them. */
  OpdockStatus (*empty)(const char* name);
} OpdockCacheApi;

/* A plugin's cache, for OpdockRegistrar::add_cache. Its functions may run on any thread, while kernels use the cache,
 * and must not fail. The core empties it when the plugin is unloaded. */
typedef struct OpdockCacheDef {
  uint32_t struct_size;
  const char* name; /* hosts see it as PLUGIN.NAME */
  const char* unit;
  void* context;
  int64_t (*size)(void* context); /* may be null */
  int64_t (*limit)(void* context);
  void (*set_limit)(void* context, int64_t limit); /* `limit` is not negative */
  void (*empty)(void* context);
} OpdockCacheDef;

#endif
