#include "memory/buffer_cache.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <opdock/error.hpp>
#include <opdock/lru_cache.hpp>

#include "memory/pool.hpp"
#include "support/fork.hpp"

namespace opdock::core {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

class BufferCache {
 public:
  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t index = count_; index-- > 0;) {
      if (buffers_[index].bytes == bytes) return remove(index);
    }
    return nullptr;
  }

  void keep(void* memory, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes > limit_) {
      std::free(memory);
      return;
    }
    if (count_ == buffers_.size()) std::free(remove(0));
    shrink_to(limit_ - bytes);
    ASAN_POISON_MEMORY_REGION(memory, bytes);
    buffers_[count_++] = {.memory = memory, .bytes = bytes};
    bytes_ += bytes;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    shrink_to(0);
  }

  void set_limit(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    limit_ = bytes;
    shrink_to(bytes);
  }

  std::size_t limit() {
    const std::scoped_lock lock(mutex_);
    return limit_;
  }

  std::size_t size() {
    const std::scoped_lock lock(mutex_);
    return bytes_;
  }

 private:
  struct Buffer {
    void* memory;
    std::size_t bytes;
  };

  void* remove(std::size_t index) {
    const Buffer removed = buffers_[index];
    std::copy(buffers_.begin() + index + 1, buffers_.begin() + count_, buffers_.begin() + index);
    --count_;
    bytes_ -= removed.bytes;
    ASAN_UNPOISON_MEMORY_REGION(removed.memory, removed.bytes);
    return removed.memory;
  }

  void shrink_to(std::size_t bytes) {
    while (bytes_ > bytes) std::free(remove(0));
  }

  ForkSafeMutex mutex_;
  std::array<Buffer, 256> buffers_{};  // oldest first
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::size_t limit_ = std::size_t{1} << 30;
};

constinit BufferCache cache;

void* try_allocate(std::size_t bytes) {
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kAlignment, bytes) != 0) return nullptr;
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

void* allocate_from_system(std::size_t bytes) {
  if (void* memory = try_allocate(bytes)) return memory;
  cache.clear();
  if (void* memory = try_allocate(bytes)) return memory;
  fail<MemoryError>("cannot allocate ", bytes, " bytes");
}

void* take_buffer(std::size_t bytes) {
  void* memory = cache.take(bytes);
  return memory != nullptr ? memory : allocate_from_system(bytes);
}

void return_buffer(void* memory, std::size_t bytes) noexcept { cache.keep(memory, bytes); }
OpdockCacheDef cpu_buffers() { return cache_def("cpu", "bytes", cache); }
std::size_t cached_bytes() noexcept { return cache.size(); }

}  // namespace opdock::core
