// Listing, limiting and emptying caches. See OpdockCacheApi.
#pragma once

#include <opdock/caches.h>

#include <concepts>
#include <cstdint>
#include <opdock/accelerators.hpp>
#include <opdock/files.hpp>
#include <optional>
#include <string>
#include <vector>

namespace opdock {

/// See OpdockCacheInfo.
struct CacheInfo {
  std::string name;
  std::string unit;
  std::optional<std::int64_t> size;
  std::int64_t limit;
};

inline std::vector<CacheInfo> caches(bool load = false) {
  std::vector<CacheInfo> list;
  const OpdockCacheFn add = [](void* context, const OpdockCacheInfo* info) {
    static_cast<std::vector<CacheInfo>*>(context)->push_back(
        {info->name, info->unit, info->size >= 0 ? std::optional(info->size) : std::nullopt, info->limit});
  };
  check(opdock_api->caches->list(load ? 1 : 0, add, &list));
  return list;
}

/// A template, so that text prefers it to the overload for a Device.
template <std::convertible_to<std::string> Name>
void set_cache_limit(const Name& name, std::int64_t limit) {
  check(opdock_api->caches->set_limit(detail::whole_c_string(name), limit));
}

inline void empty_cache(const std::string& name) { check(opdock_api->caches->empty(detail::whole_c_string(name))); }
inline void empty_caches() { check(opdock_api->caches->empty(nullptr)); }

}  // namespace opdock
