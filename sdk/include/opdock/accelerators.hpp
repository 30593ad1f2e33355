// Working with the devices that plugins bring: their streams, memory and fallbacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <opdock/tensor.hpp>
#include <string>
#include <vector>

namespace opdock {

/// Every device but `cpu` and `meta`.
inline std::vector<Device> devices() {
  std::vector<Device> list;
  const OpdockDeviceFn add = [](void* context, OpdockDevice device) {
    static_cast<std::vector<Device>*>(context)->emplace_back(device);
  };
  check(opdock_api->list_devices(add, &list));
  return list;
}

/// Waits for the work on all streams of `device`, and throws the first error that it met.
inline void synchronize(Device device) { check(opdock_api->synchronize(device)); }

inline const OpdockStream& current_stream(Device device) {
  const OpdockStream* stream = nullptr;
  check(opdock_api->current_stream(device, &stream));
  return *stream;
}

/// A further stream of a device, or the host's own stream `handle`. Its destructor waits for its work.
class Stream {
 public:
  explicit Stream(Device device, void* handle = nullptr) { check(opdock_api->create_stream(device, handle, &stream_)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { opdock_api->destroy_stream(stream_); }

  const OpdockStream& get() const { return *stream_; }
  void synchronize() const { check(opdock_api->synchronize_stream(stream_)); }

 private:
  const OpdockStream* stream_ = nullptr;
};

/// While it lives, this thread's calls on the stream's device go to that stream.
class StreamScope {
 public:
  explicit StreamScope(const Stream& stream) : previous_(&current_stream(stream.get().device)) {
    check(opdock_api->set_current_stream(&stream.get()));
  }
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope() { opdock_api->set_current_stream(previous_); }

 private:
  const OpdockStream* previous_;
};

/// Marks the work queued so far on a stream. Errors of that work are left for the synchronisation of a stream.
class Event {
 public:
  enum class Timing : std::uint8_t { off, on };

  explicit Event(const OpdockStream& stream, Timing timing = Timing::off) {
    OpdockEvent* event = nullptr;
    check(opdock_api->record_event(&stream, timing == Timing::on ? 1 : 0, &event));
    event_.reset(event);
  }

  /// Holds back the later work of `stream` until the marked work is done.
  void hold_back(const OpdockStream& stream) const { check(opdock_api->wait_event(&stream, event_.get())); }
  bool is_done() const { return opdock_api->is_event_done(event_.get()) != 0; }
  void synchronize() const { check(opdock_api->synchronize_event(event_.get())); }

  /// Waits for both, which are timed and of one device.
  double seconds_until(const Event& end) const {
    double seconds = 0;
    check(opdock_api->elapsed_seconds(event_.get(), end.event_.get(), &seconds));
    return seconds;
  }

 private:
  struct Destroy {
    void operator()(OpdockEvent* event) const { opdock_api->destroy_event(event); }
  };

  std::unique_ptr<OpdockEvent, Destroy> event_;
};

/// A CPU tensor, its elements not set, in memory that `device` copies fastest.
inline Tensor empty_pinned(IntSpan shape, DType dtype, Device device) {
  OpdockTensor* handle = nullptr;
  check(opdock_api->tensor_empty_pinned(shape.data(), shape.rank(), to_c(dtype), device, &handle));
  return Tensor::adopt(handle);
}

/// See OpdockApi::copy_async.
inline void copy_async(const Tensor& target, const Tensor& source) {
  check(opdock_api->copy_async(target.handle(), source.handle()));
}

inline OpdockMemoryInfo memory_info(Device device) {
  OpdockMemoryInfo info{};
  info.struct_size = sizeof info;
  check(opdock_api->memory_info(device, &info));
  return info;
}

/// Sets how many bytes of freed memory are kept for reuse, and frees any beyond that.
inline void set_cache_limit(Device device, std::size_t bytes) {
  check(opdock_api->set_device_cache_limit(device, bytes));
}

enum class Fallback : std::uint8_t {
  any = OPDOCK_FALLBACK_ANY,
  copies = OPDOCK_FALLBACK_COPIES,
  none = OPDOCK_FALLBACK_NONE,
};
inline void set_fallback(Fallback allowed) { check(opdock_api->set_fallback(static_cast<std::int32_t>(allowed))); }

/// See OpdockFallbackInfo.
struct FallbackInfo {
  std::string op;
  std::string device;
  DType dtype;
  std::int64_t calls;
  double seconds;
};

/// Costliest first. With `reset`, counting then starts afresh.
inline std::vector<FallbackInfo> fallbacks(bool reset = false) {
  std::vector<FallbackInfo> list;
  const OpdockFallbackFn add = [](void* context, const OpdockFallbackInfo* info) {
    static_cast<std::vector<FallbackInfo>*>(context)->push_back(
        {info->op, info->device, static_cast<DType>(info->dtype), info->calls, info->seconds});
  };
  check(opdock_api->list_fallbacks(reset ? 1 : 0, add, &list));
  return list;
}

}  // namespace opdock
