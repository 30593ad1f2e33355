#include "memory/pool.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "memory/buffer_cache.hpp"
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

struct ThreadPool {
  FreeLists lists{};

  ThreadPool() {
    for (std::size_t bytes = kAlignment; bytes <= kLargestPooled; bytes = class_size(bytes + 1)) {
      lists[class_index(bytes)].room = static_cast<std::int64_t>(std::max(kBytesPerList / bytes, kFewestBlocksPerList));
    }
    free_lists = &lists;
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    free_lists = &no_lists;
    for (FreeList& list : lists) {
      while (list.first != nullptr) std::free(std::exchange(list.first, list.first->next));
    }
  }
};

}  // namespace

constinit thread_local FreeLists* free_lists = &no_lists;

void* allocate_slowly(std::size_t bytes) {
  if (bytes > kLargestPooled) return take_buffer(class_size(bytes));
  if (kBypassesLists) return allocate_from_system(bytes);
  per_thread<ThreadPool>();
  return allocate_from_system(class_size(bytes));
}

void deallocate_slowly(void* memory, std::size_t bytes) noexcept {
  if (bytes > kLargestPooled) {
    return_buffer(memory, class_size(bytes));
  } else {
    std::free(memory);
  }
}

}  // namespace opdock::core
