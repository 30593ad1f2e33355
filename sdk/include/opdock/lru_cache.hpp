// A cache for plugins, and the way to put any cache in the host's hands.
#pragma once

#include <opdock/caches.h>

#include <cstdint>
#include <iterator>
#include <list>
#include <map>
#include <mutex>
#include <opdock/fork_gate.hpp>
#include <opdock/plugin.hpp>
#include <utility>

namespace opdock {

/// Keeps the values that were used last. Any thread may use it. A value is handed out as a copy, which outlives its
/// eviction: make it a shared handle.
template <class Key, class Value>
class LruCache {
 public:
  explicit LruCache(std::int64_t most_entries) : limit_(most_entries) {}

  /// `make` runs with no lock held, so two threads may each make a value for one key.
  template <class Make>
  Value find_or_make(const Key& key, Make make) {
    if (const std::scoped_lock lock(mutex_); touch(key)) return entries_.front().value;
    Entries made;
    made.push_back({make(), {}});
    Value value = made.front().value;
    const std::scoped_lock lock(mutex_);
    if (const auto [place, is_new] = places_.try_emplace(key, made.begin()); is_new) {
      made.front().place = place;
      entries_.splice(entries_.begin(), made);
      shrink_to(limit_);
    }
    return value;
  }

  std::int64_t size() {
    const std::scoped_lock lock(mutex_);
    return std::ssize(entries_);
  }
  std::int64_t limit() {
    const std::scoped_lock lock(mutex_);
    return limit_;
  }
  void set_limit(std::int64_t most_entries) {
    const std::scoped_lock lock(mutex_);
    shrink_to(limit_ = most_entries);
  }
  void clear() {
    const std::scoped_lock lock(mutex_);
    shrink_to(0);
  }

 private:
  struct Entry;
  using Entries = std::list<Entry>;
  using Places = std::map<Key, typename Entries::iterator>;
  struct Entry {
    Value value;
    Places::iterator place;
  };

  /// Moves the entry to the front, if there is one.
  bool touch(const Key& key) {
    const auto found = places_.find(key);
    if (found != places_.end()) entries_.splice(entries_.begin(), entries_, found->second);
    return found != places_.end();
  }

  void shrink_to(std::int64_t count) {
    for (; std::ssize(entries_) > count; entries_.pop_back()) places_.erase(entries_.back().place);
  }

  ForkSafeMutex mutex_;
  Entries entries_;  ///< the latest first
  Places places_;
  std::int64_t limit_;
};

/// `cache` has `size`, `limit`, `set_limit` and `clear` as an LruCache does, and lasts as long as the process.
template <class Cache>
OpdockCacheDef cache_def(const char* name, const char* unit, Cache& cache) {
  return {.struct_size = sizeof(OpdockCacheDef),
          .name = name,
          .unit = unit,
          .context = &cache,
          .size = [](void* self) -> std::int64_t { return static_cast<Cache*>(self)->size(); },
          .limit = [](void* self) -> std::int64_t { return static_cast<Cache*>(self)->limit(); },
          .set_limit = [](void* self, std::int64_t limit) { static_cast<Cache*>(self)->set_limit(limit); },
          .empty = [](void* self) { static_cast<Cache*>(self)->clear(); }};
}

inline void add_cache(Registrar& registrar, const OpdockCacheDef& cache) {
  check(registrar.handle()->add_cache(registrar.handle(), &cache));
}

}  // namespace opdock
