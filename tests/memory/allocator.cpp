#include "allocator.hpp"

#include <link.h>
#include <omp.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <new>
#include <string_view>

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-*): glibc's names
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-*)

namespace opdock::test {
namespace {

constinit Shortage current{};
constinit std::atomic<bool> is_short = false;
constinit std::atomic<std::int64_t> asked = 0;
constinit std::atomic<std::int64_t> live = 0;

std::string_view library_at(const void* code) {
  struct Search {
    std::uintptr_t address;
    const char* name;
  } search{reinterpret_cast<std::uintptr_t>(code), ""};
  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* context) {
    Search& wanted = *static_cast<Search*>(context);
    for (std::size_t index = 0; index < library->dlpi_phnum; ++index) {
      const auto& segment = library->dlpi_phdr[index];
      if (wanted.address - library->dlpi_addr - segment.p_vaddr < segment.p_memsz) wanted.name = library->dlpi_name;
    }
    return *wanted.name != '\0' ? 1 : 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.name;
}

bool refuses(const void* caller) {
  if (!is_short) return false;
  const std::string_view library = library_at(caller);
  const auto is = [&](std::string_view name) { return library.find(name) != std::string_view::npos; };
  if (is("/ld-linux") || is("/libgomp") || is("/libomp") || is("/libdnnl")) return false;
  if (current.on_device && !is("/libopdock_npu")) return false;
  const std::int64_t number = asked++;
  if (number < current.first || number - current.first >= current.length) return false;
  errno = ENOMEM;
  return true;
}

void* counted(void* memory) {
  if (memory != nullptr) ++live;
  return memory;
}

}  // namespace

void begin_shortage(Shortage shortage) {
  current = shortage;
  asked = 0;
  is_short = true;
}

std::int64_t end_shortage() {
  is_short = false;
  return asked;
}

std::int64_t live_allocations() { return live; }

}  // namespace opdock::test

using opdock::test::counted;
using opdock::test::live;
using opdock::test::refuses;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t bytes) noexcept {
  return refuses(__builtin_return_address(0)) ? nullptr : counted(__libc_malloc(bytes));
}
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return refuses(__builtin_return_address(0)) ? nullptr : counted(__libc_calloc(count, bytes));
}
void* realloc(void* memory, std::size_t bytes) noexcept {
  if (refuses(__builtin_return_address(0))) return nullptr;
  return memory != nullptr ? __libc_realloc(memory, bytes) : counted(__libc_malloc(bytes));
}
void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return refuses(__builtin_return_address(0)) ? nullptr : counted(__libc_memalign(alignment, bytes));
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return refuses(__builtin_return_address(0)) ? nullptr : counted(__libc_memalign(alignment, bytes));
}
int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  if (refuses(__builtin_return_address(0))) return ENOMEM;
  *memory = counted(__libc_memalign(alignment, bytes));
  return *memory != nullptr ? 0 : ENOMEM;
}
void free(void* memory) noexcept {
  if (memory != nullptr) --live;
  __libc_free(memory);
}

void* mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) noexcept {
  const long mapped =
      refuses(__builtin_return_address(0)) ? -1 : syscall(SYS_mmap, address, bytes, protection, flags, file, offset);
  if (mapped != -1) ++live;
  return reinterpret_cast<void*>(mapped);
}
int munmap(void* address, std::size_t bytes) noexcept {
  --live;
  return static_cast<int>(syscall(SYS_munmap, address, bytes));
}
}

/// No exception can leave a parallel region of oneDNN's, so there its `new` counts as a direct call.
void* operator new(std::size_t bytes) {  // NOLINT(misc-new-delete-overloads, cert-dcl54-cpp): `delete` calls `free`
  if (!refuses(omp_in_parallel() != 0 ? __builtin_return_address(0) : nullptr)) {
    if (void* const memory = counted(__libc_malloc(bytes))) return memory;
  }
  throw std::bad_alloc();
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
