// CPU memory. Small blocks come from free lists that each thread keeps; larger ones from the shared buffer cache.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace opdock::core {

inline constexpr std::size_t kAlignment = 64;
inline constexpr std::size_t kLargestPooled = std::size_t{80} << 10;

constexpr std::size_t align_up(std::size_t bytes) { return (bytes + kAlignment - 1) & ~(kAlignment - 1); }

/// Sizes step by 64 bytes up to 1 KiB, and from there four times per doubling.
constexpr int step_shift(std::size_t bytes) { return bytes <= 1024 ? 6 : std::bit_width(bytes - 1) - 3; }
constexpr std::size_t class_size(std::size_t bytes) {
  return (((bytes - 1) >> step_shift(bytes)) + 1) << step_shift(bytes);
}
constexpr std::size_t class_index(std::size_t bytes) {
  const std::size_t steps = (bytes - 1) >> step_shift(bytes);
  return bytes <= 1024 ? steps : steps + (std::size_t{4} * (step_shift(bytes) - 5));
}

struct FreeList {
  struct Block {
    Block* next;
  };
  Block* first = nullptr;
  std::int64_t room = 0;
};
using FreeLists = std::array<FreeList, class_index(kLargestPooled) + 1>;

/// Until a thread has lists of its own, it sees ones that are empty and have no room: the quick paths need no test.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local FreeLists* free_lists;

void* allocate_slowly(std::size_t bytes);
void deallocate_slowly(void* memory, std::size_t bytes) noexcept;

/// Aligned to kAlignment. `bytes` must not be zero. Throws MemoryError.
inline void* allocate(std::size_t bytes) {
  if (bytes <= kLargestPooled) {
    FreeList& list = (*free_lists)[class_index(bytes)];
    if (FreeList::Block* block = list.first) {
      list.first = block->next;
      ++list.room;
      return block;
    }
  }
  return allocate_slowly(bytes);
}

/// Any thread may return a block, with the size that was asked for.
inline void deallocate(void* memory, std::size_t bytes) noexcept {
  if (bytes <= kLargestPooled) {
    FreeList& list = (*free_lists)[class_index(bytes)];
    if (list.room > 0) {
      auto* block = static_cast<FreeList::Block*>(memory);
      block->next = list.first;
      list.first = block;
      --list.room;
      return;
    }
  }
  deallocate_slowly(memory, bytes);
}

class Scratch {
 public:
  explicit Scratch(std::size_t bytes) : bytes_(bytes), memory_(bytes == 0 ? nullptr : allocate(bytes)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (memory_ != nullptr) deallocate(memory_, bytes_);
  }

  std::byte* data() const { return static_cast<std::byte*>(memory_); }

 private:
  std::size_t bytes_;
  void* memory_;
};

}  // namespace opdock::core
