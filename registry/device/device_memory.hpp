// One device's memory: a cache over the plugin's allocator, and the order in which streams may touch each buffer.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "device/streams.hpp"

namespace opdock::core {

class DeviceMemory;

/// The allocation behind a tensor on a device, and behind all its views.
struct DeviceBuffer {
  DeviceMemory* owner;
  void* memory;
  std::size_t bytes;  ///< zero if the memory is the host program's
  int writer;         ///< the slot of the stream that wrote it last
  StreamSet users;    ///< that one, and those that have since waited for it and read
  void (*deleter)(void*) = nullptr;
  void* deleter_context = nullptr;
  bool lent = false;  ///< to a library that may use it on a stream unknown to us
};

/// Any thread may call any function.
class DeviceMemory {
 public:
  /// Nothing is cached while `offered` is false.
  DeviceMemory(const OpdockDeviceDef& def, Streams& streams, const std::atomic<bool>& offered);

  /// For use on the current stream. If the device has no room, the cache is freed before MemoryError is thrown.
  DeviceBuffer* allocate(std::size_t bytes);
  /// For memory that the host program keeps. `deleter`, if any, runs when the device has finished with it.
  DeviceBuffer* adopt(void (*deleter)(void*), void* context);
  /// Takes a DeviceBuffer*, as a tensor's deleter.
  static void release(void* buffer) noexcept;

  /// Blocks until the device has finished with `buffer`.
  void finish(const DeviceBuffer& buffer);
  /// Readies `buffer` for another library: the stream `handle` waits for its pending work or, with none, the caller.
  void lend(DeviceBuffer& buffer, std::optional<void*> handle);
  /// Makes the current stream wait for the work so far of the stream `handle`, which may be another library's.
  void wait_for(void* handle);

  std::int64_t cache_limit() noexcept;
  void set_cache_limit(std::size_t bytes) noexcept;
  void free_cache() noexcept;
  OpdockMemoryInfo info();
  void restart_in_child() noexcept;

  /// Scopes the queueing of work on the current stream. Declaring what that work reads and writes first makes the
  /// stream wait for any other that must come before it.
  class Access {
   public:
    explicit Access(DeviceMemory& memory);
    /// On another than the current stream.
    Access(DeviceMemory& memory, const Stream& stream);

    const Stream& stream() const { return stream_; }
    void read(DeviceBuffer* buffer) const;
    void write(DeviceBuffer* buffer) const;

   private:
    using Lock = std::unique_lock<std::recursive_mutex>;

    /// Held until the work is queued, or this stream could be destroyed, or waited for too early.
    Lock lock_;
    Streams& streams_;
    const Stream& stream_;
  };

 private:
  DeviceBuffer* take_cached(std::size_t bytes, const Stream& stream);
  void keep_or_free(DeviceBuffer* buffer) noexcept;
  void free_now(DeviceBuffer* buffer) noexcept;

  const OpdockDeviceDef& def_;
  Streams& streams_;
  const std::atomic<bool>& offered_;
  std::recursive_mutex mutex_;  ///< recursive: a kernel may allocate, and call ops
  std::unordered_map<std::size_t, std::vector<DeviceBuffer*>> cached_by_size_;
  std::size_t cache_limit_;
  OpdockMemoryInfo info_{};
};

}  // namespace opdock::core
