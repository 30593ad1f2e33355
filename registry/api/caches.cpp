// Finding caches by name, for hosts to list, limit and empty.
#include <malloc.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "api/entries.hpp"
#include "capture/replay/idle_workspaces.hpp"
#include "files/safetensors_index.hpp"
#include "memory/buffer_cache.hpp"
#include "memory/thread_pools.hpp"
#include "table/registry.hpp"

namespace opdock::core::api {
namespace {

Cache cache_of(const OpdockCacheDef& def) { return {.name = def.name, .unit = def.unit, .def = def}; }

Cache buffers_of(Device device) {
  if (device == kCpu) return cache_of(cpu_buffers());
  const std::string name = to_text(device_type_name(device.type), ":", device.index);
  OpdockCacheDef def{};
  def.context = &accelerator_of(device).memory;
  def.size = [](void* memory) { return static_cast<DeviceMemory*>(memory)->info().cached_bytes; };
  def.limit = [](void* memory) { return static_cast<DeviceMemory*>(memory)->cache_limit(); };
  def.set_limit = [](void* memory, std::int64_t bytes) { static_cast<DeviceMemory*>(memory)->set_cache_limit(bytes); };
  def.empty = [](void* memory) { static_cast<DeviceMemory*>(memory)->free_cache(); };
  return {.name = name, .unit = "bytes", .def = def};
}

/// A copy, for use without the registry's lock. What one frees may fall into a later one, but never an earlier.
std::vector<Cache> all_caches(bool load) {
  std::vector<Cache> caches;
  {
    const Registry::Access registry;
    for (const Plugin& plugin : registry->plugins().all(load)) {
      if (plugin.state != Plugin::State::loaded) continue;
      for (const Cache& cache : plugin.offer->caches) caches.push_back(cache);
    }
  }
  for (const OpdockCacheDef& def : {IdleWorkspaces::cache(), recent_indexes()}) caches.push_back(cache_of(def));
  for (const Device device : offered_devices()) caches.push_back(buffers_of(device));
  for (const OpdockCacheDef& def : {thread_pools(), cpu_buffers()}) caches.push_back(cache_of(def));
  return caches;
}

OpdockCacheDef find_cache(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return buffers_of(core::find_device(name)).def;
  std::string known;
  for (const bool owner_is_loaded : {false, true}) {
    if (owner_is_loaded) Registry::Access()->plugins().load_if_found(name.substr(0, dot));
    known.clear();
    for (const Cache& cache : all_caches(false)) {
      if (cache.name == name) return cache.def;
      known.append(known.empty() ? "" : ", ").append(cache.name);
    }
  }
  fail<ValueError>("there is no cache '", name, "'; there are ", known);
}

void empty_all_caches() {
  // Memory may have run out, and the list needs a little.
  for (const OpdockCacheDef& def : {IdleWorkspaces::cache(), cpu_buffers()}) def.empty(def.context);
  for (const Cache& cache : all_caches(false)) cache.def.empty(cache.def.context);
  malloc_trim(0);
}

OpdockStatus list_caches(std::int32_t load, OpdockCacheFn visit, void* context) {
  return guard([&] {
    for (const auto& [name, unit, def] : all_caches(load != 0)) {
      const OpdockCacheInfo info{.struct_size = sizeof(OpdockCacheInfo),
                                 .name = name.c_str(),
                                 .unit = unit.c_str(),
                                 .size = def.size != nullptr ? def.size(def.context) : OPDOCK_CACHE_SIZE_UNKNOWN,
                                 .limit = def.limit(def.context)};
      required(visit, "visit")(context, &info);
    }
  });
}

OpdockStatus limit_cache(const char* name, std::int64_t limit) {
  return guard([&] {
    if (limit < 0) fail<ValueError>("the cache limit cannot be negative, got ", limit);
    const OpdockCacheDef def = find_cache(required(name, "name"));
    def.set_limit(def.context, limit);
  });
}

OpdockStatus empty_cache(const char* name) {
  if (name == nullptr) return guard(empty_all_caches);
  return guard([&] {
    const OpdockCacheDef def = find_cache(name);
    def.empty(def.context);
  });
}

}  // namespace

constinit const OpdockCacheApi kCaches{
    .struct_size = sizeof(OpdockCacheApi), .list = list_caches, .set_limit = limit_cache, .empty = empty_cache};

OpdockStatus set_device_cache_limit(OpdockDevice device, std::size_t bytes) {
  return guard([&] {
    check_device(device);
    const OpdockCacheDef def = buffers_of(device).def;
    def.set_limit(def.context, static_cast<std::int64_t>(std::min<std::size_t>(bytes, OPDOCK_CACHE_UNLIMITED)));
  });
}

}  // namespace opdock::core::api
