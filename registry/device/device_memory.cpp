#include "device/device_memory.hpp"

#include <algorithm>
#include <iterator>
#include <memory>
#include <ranges>
#include <utility>

#include "device/graph_recorder.hpp"
#include "memory/pool.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

constexpr std::size_t kDefaultDeviceCacheBytes = std::size_t{1} << 30;
constexpr std::size_t kDeviceAlignment = 16;

/// Size classes waste up to a fifth, which is too much of a large buffer.
std::size_t rounded_size(std::size_t bytes) {
  constexpr std::size_t kStep = std::size_t{2} << 20;
  return bytes <= 8 * kStep ? class_size(std::max<std::size_t>(bytes, 256)) : (bytes + kStep - 1) / kStep * kStep;
}

}  // namespace

DeviceMemory::DeviceMemory(const OpdockDeviceDef& def, Streams& streams, const std::atomic<bool>& offered)
    : def_(def),
      streams_(streams),
      offered_(offered),
      cache_limit_(def.cache_limit != 0 ? def.cache_limit : kDefaultDeviceCacheBytes) {
  info_.struct_size = sizeof info_;
}

DeviceBuffer* DeviceMemory::allocate(std::size_t bytes) {
  bytes = rounded_size(bytes);
  const std::scoped_lock lock(mutex_);
  GraphRecorder* const recorder = GraphRecorder::of_this_thread();
  if (DeviceBuffer* const scratch = recorder != nullptr ? recorder->take_scratch(*this, bytes) : nullptr)
    return scratch;
  const Stream& stream = streams_.in_slot(streams_.current().slot);
  DeviceBuffer* buffer = take_cached(bytes, stream);
  if (buffer == nullptr) {
    auto fresh = std::make_unique<DeviceBuffer>(this, nullptr, bytes, stream.slot, stream.bit());
    OpdockStatus status = def_.allocate(&stream, bytes, &fresh->memory);
    if (status == OPDOCK_MEMORY_ERROR && info_.cached_bytes > 0 && recorder == nullptr) {
      free_cache();
      status = def_.allocate(&stream, bytes, &fresh->memory);
    }
    const Device device = stream.device;
    if (status != OPDOCK_OK) {
      throw_error(status, to_text("cannot allocate ", bytes, " bytes on ", device, ", where ", info_.used_bytes,
                                  " are in use: ", error_message()));
    }
    if (fresh->memory == nullptr || reinterpret_cast<std::uintptr_t>(fresh->memory) % kDeviceAlignment != 0) {
      if (fresh->memory != nullptr) def_.free(&stream, fresh->memory, bytes);
      fail<PluginError>(device, " allocated at an address that is null or no multiple of ", kDeviceAlignment);
    }
    ++info_.allocations;
    buffer = fresh.release();
  }
  info_.used_bytes += static_cast<std::int64_t>(bytes);
  return buffer;
}

/// A stream runs in order, so it can reuse at once what its own queued work still uses. Another would have to wait.
DeviceBuffer* DeviceMemory::take_cached(std::size_t bytes, const Stream& stream) {
  const auto sized = cached_by_size_.find(bytes);
  if (sized == cached_by_size_.end()) return nullptr;
  std::vector<DeviceBuffer*>& buffers = sized->second;
  const auto found = std::ranges::find_if(std::views::reverse(buffers), [&](const DeviceBuffer* buffer) {
    return &streams_.in_slot(buffer->writer) == &stream;
  });
  if (found == buffers.rend()) return nullptr;
  DeviceBuffer* buffer = *found;
  // Others may still be reading it, and a kernel writes its scratch tensors without declaring that.
  if (buffer->users != stream.bit()) Access(*this).write(buffer);
  buffers.erase(std::next(found).base());
  info_.cached_bytes -= static_cast<std::int64_t>(bytes);
  return buffer;
}

DeviceBuffer* DeviceMemory::adopt(void (*deleter)(void*), void* context) {
  const Stream& stream = streams_.current();
  return new DeviceBuffer{this, nullptr, 0, stream.slot, stream.bit(), deleter, context};
}

void DeviceMemory::release(void* buffer) noexcept {
  auto* const released = static_cast<DeviceBuffer*>(buffer);
  if (GraphRecorder* const recorder = GraphRecorder::of_this_thread()) {
    recorder->keep(released);
    return;
  }
  if (released->lent) {
    // A wait for the whole device would spoil another thread's recording, and fail.
    const std::scoped_lock no_recording(released->owner->mutex_);
    // A failure here is the device's own, and the next synchronisation meets it again.
    released->owner->def_.synchronize_device(&released->owner->streams_.default_stream());
    released->lent = false;
  }
  if (released->bytes != 0) {
    released->owner->keep_or_free(released);
    return;
  }
  // Even with no deleter: the host may free its memory as soon as the last tensor over it is gone.
  released->owner->streams_.synchronize_quietly(released->users);
  if (released->deleter != nullptr) released->deleter(released->deleter_context);
  delete released;
}

void DeviceMemory::keep_or_free(DeviceBuffer* buffer) noexcept {
  const std::scoped_lock lock(mutex_);
  info_.used_bytes -= static_cast<std::int64_t>(buffer->bytes);
  if (offered_ && buffer->bytes <= cache_limit_) {
    if (info_.cached_bytes + buffer->bytes > cache_limit_) free_cache();
    if (guard([&] { cached_by_size_[buffer->bytes].push_back(buffer); }) == OPDOCK_OK) {
      info_.cached_bytes += static_cast<std::int64_t>(buffer->bytes);
      return;
    }
  }
  streams_.synchronize_quietly(buffer->users);
  free_now(buffer);
}

void DeviceMemory::free_now(DeviceBuffer* buffer) noexcept {
  def_.free(&streams_.default_stream(), buffer->memory, buffer->bytes);
  delete buffer;
}

void DeviceMemory::free_cache() noexcept {
  const std::scoped_lock lock(mutex_);
  if (info_.cached_bytes == 0) return;
  const auto cached = std::exchange(cached_by_size_, {});
  info_.cached_bytes = 0;
  streams_.synchronize_quietly(kAllStreams);
  for (const auto& [bytes, buffers] : cached) {
    for (DeviceBuffer* buffer : buffers) free_now(buffer);
  }
}

void DeviceMemory::finish(const DeviceBuffer& buffer) {
  std::unique_lock lock(mutex_);
  const StreamSet users = buffer.users;
  lock.unlock();
  streams_.synchronize(users);
}

void DeviceMemory::lend(DeviceBuffer& buffer, std::optional<void*> handle) {
  GraphRecorder::forbid();
  {
    const std::scoped_lock lock(mutex_);
    if (const Stream* known = handle && def_.record_event != nullptr ? streams_.find(*handle) : nullptr) {
      // The other library may write, and from here on its work is ordered as ours is.
      Access(*this, *known).write(&buffer);
      return;
    }
    buffer.lent = def_.synchronize_device != nullptr;
    if (handle && buffer.lent) {
      streams_.hold_back_foreign(*handle, buffer.users);
      return;
    }
  }
  finish(buffer);
}

void DeviceMemory::wait_for(void* handle) {
  GraphRecorder::forbid();
  if (def_.create_stream == nullptr) return;
  const Access access(*this);
  if (const Stream* known = streams_.find(handle)) {
    streams_.wait(access.stream(), known->bit());
  } else {
    streams_.wait_for_foreign(access.stream(), handle);
  }
}

std::int64_t DeviceMemory::cache_limit() noexcept {
  const std::scoped_lock lock(mutex_);
  return static_cast<std::int64_t>(std::min<std::size_t>(cache_limit_, INT64_MAX));
}

void DeviceMemory::set_cache_limit(std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  cache_limit_ = bytes;
  if (std::cmp_greater(info_.cached_bytes, bytes)) free_cache();
}

OpdockMemoryInfo DeviceMemory::info() {
  const std::scoped_lock lock(mutex_);
  return info_;
}

DeviceMemory::Access::Access(DeviceMemory& memory)
    : lock_(memory.def_.create_stream != nullptr ? std::unique_lock(memory.mutex_) : Lock()),
      streams_(memory.streams_),
      stream_(streams_.current()) {
  if (!stream_.records) GraphRecorder::forbid();
}

DeviceMemory::Access::Access(DeviceMemory& memory, const Stream& stream)
    : lock_(memory.mutex_), streams_(memory.streams_), stream_(stream) {
  stream.require_open();
  GraphRecorder::forbid();
}

void DeviceMemory::Access::read(DeviceBuffer* buffer) const {
  if (buffer == nullptr || (buffer->users & stream_.bit()) != 0 || stream_.records) return;
  streams_.wait(stream_, StreamSet{1} << buffer->writer);
  buffer->users |= stream_.bit();
}

void DeviceMemory::Access::write(DeviceBuffer* buffer) const {
  if (buffer == nullptr || buffer->users == stream_.bit() || stream_.records) return;
  streams_.wait(stream_, buffer->users);
  buffer->writer = stream_.slot;
  buffer->users = stream_.bit();
}

}  // namespace opdock::core
