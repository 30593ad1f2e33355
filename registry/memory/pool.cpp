#include "memory/pool.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "memory/buffer_cache.hpp"
#include "memory/thread_pools.hpp"
#include "support/machine.hpp"
#include "support/per_thread.hpp"

namespace opdock::core {
namespace {

constexpr std::size_t kBytesPerList = std::size_t{128} << 10;
constexpr std::size_t kFewestBlocksPerList = 4;

// A block that is used again at once would hide a use after free from AddressSanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kBypassesLists = true;
#else
constexpr bool kBypassesLists = false;
#endif

constinit FreeLists no_lists{};

template <class Visit>
constexpr void for_each_class(Visit visit) {
  for (std::size_t bytes = kAlignment; bytes <= kLargestPooled; bytes = class_size(bytes + 1)) visit(bytes);
}

constexpr std::size_t usual_room(std::size_t bytes) { return std::max(kBytesPerList / bytes, kFewestBlocksPerList); }

constexpr std::int64_t kUsualPoolBytes = [] {
  std::size_t total = 0;
  for_each_class([&](std::size_t bytes) { total += usual_room(bytes) * bytes; });
  return static_cast<std::int64_t>(total);
}();

constinit std::atomic<std::int64_t> pool_limit = kUsualPoolBytes;
/// Counts the host's orders, after each of which a pool starts afresh.
constinit std::atomic<std::uint64_t> pool_generation = 1;
constinit std::atomic<int> pools_of_workers = 0;

class ThreadPool {
 public:
  ThreadPool() {
    pools_of_workers += is_workers_ ? 1 : 0;
    free_lists = &lists_;
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    pools_of_workers -= is_workers_ ? 1 : 0;
    free_lists = &no_lists;
    restart(0);
  }

  /// Follows the host's latest order, if this thread has a pool.
  static void catch_up() noexcept {
    if (free_lists == &no_lists) return;
    ThreadPool& pool = *per_thread<ThreadPool>();
    const std::uint64_t latest = pool_generation.load(std::memory_order_acquire);
    if (std::exchange(pool.generation_, latest) != latest) pool.restart(pool_limit);
  }

 private:
  /// Each list gets the same share of `limit` as it has of the usual one.
  void restart(std::int64_t limit) noexcept {
    const double scale = static_cast<double>(limit) / kUsualPoolBytes;
    for_each_class([&](std::size_t bytes) {
      FreeList& list = lists_[class_index(bytes)];
      while (list.first != nullptr) std::free(std::exchange(list.first, list.first->next));
      list.room = static_cast<std::int64_t>(scale * static_cast<double>(usual_room(bytes)));
    });
  }

  FreeLists lists_{};
  std::uint64_t generation_ = 0;
  bool is_workers_ = omp_get_thread_num() != 0;
};

std::int64_t pooled_bytes(void* /*context*/) {
  std::size_t total = 0;
  for_each_class([&](std::size_t bytes) {
    for (auto* block = (*free_lists)[class_index(bytes)].first; block != nullptr; block = block->next) total += bytes;
  });
  return static_cast<std::int64_t>(total);
}

void restart_pools(void* /*context*/) {
  ++pool_generation;
  ThreadPool::catch_up();
  if (pools_of_workers == 0) return;  // No thread is started just for this.
  run_in_parallel(thread_count(), 1, [](void*, std::int64_t, std::int64_t) { ThreadPool::catch_up(); }, nullptr);
}

}  // namespace

constinit thread_local FreeLists* free_lists = &no_lists;

void* allocate_slowly(std::size_t bytes) {
  if (bytes > kLargestPooled) return take_buffer(class_size(bytes));
  if (kBypassesLists) return allocate_from_system(bytes);
  per_thread<ThreadPool>();
  ThreadPool::catch_up();
  return allocate_from_system(class_size(bytes));
}

void deallocate_slowly(void* memory, std::size_t bytes) noexcept {
  if (bytes > kLargestPooled) {
    return_buffer(memory, class_size(bytes));
  } else {
    std::free(memory);
    ThreadPool::catch_up();
  }
}

OpdockCacheDef thread_pools() {
  return {.struct_size = sizeof(OpdockCacheDef),
          .name = "cpu.thread_pools",
          .unit = "bytes per thread",
          .context = nullptr,
          .size = pooled_bytes,
          .limit = [](void* /*context*/) { return pool_limit.load(); },
          .set_limit =
              [](void* context, std::int64_t bytes) {
                pool_limit = bytes;
                restart_pools(context);
              },
          .empty = restart_pools};
}

}  // namespace opdock::core
