// The host's side of a kernel: its stream, its launches and its scratch memory. Any C++ compiler takes this file, but
// only a GPU's can launch.
#pragma once

#include <opdock/plugin.h>

#include <algorithm>
#include <cstdint>
#include <opdock/gpu/basics.hpp>
#include <opdock/gpu/services.hpp>
#include <opdock/tensor.hpp>

namespace opdock::gpu {

/// One kind of error that the kernels of one call may meet. The stream's next synchronisation throws the first.
class Fault {
 public:
  Fault() = default;
  Fault(FaultSlot slot, const char* schema, OpdockStatus status, const char* message)
      : slot_(slot), schema_(schema), message_(message), status_(status) {}

  /// The numbers replace each `{}` of the message.
  OPDOCK_GPU void raise(std::int64_t first = 0, std::int64_t second = 0, std::int64_t third = 0) const;
  /// Whether an earlier kernel has raised it. A kernel that then returns at once leaves its target unchanged.
  OPDOCK_GPU bool raised() const;

 private:
  FaultSlot slot_;
  const char* schema_;
  const char* message_;
  OpdockStatus status_;
};

/// The stream of one call. Its device is the thread's current one while this lives.
class Queue {
 public:
  /// `schema` must stay mapped, as a string literal does.
  Queue(const OpdockKernelCall& call, const char* schema)
      : call_(call), schema_(schema), services_(*static_cast<const Services*>(call.stream->context)) {
    opdock::check(services_.enter(call.stream, &visit_));
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() { services_.leave(&visit_); }

  /// A cudaStream_t or hipStream_t.
  void* stream() const { return call_.stream->handle; }
  Device device() const { return call_.stream->device; }
  /// Which of the kernel's dtypes the call is for.
  DType dtype() const { return static_cast<DType>(call_.dtype); }
  int warp_size() const { return visit_.warp_size; }
  int multiprocessors() const { return visit_.multiprocessors; }

  /// Throws the error that the vendor's runtime returned, if any.
  void check(int vendor_status, const char* action) const {
    if (vendor_status != 0) opdock::check(services_.fail(vendor_status, action));
  }

  /// It may be released as soon as the work on it is queued.
  Tensor scratch(IntSpan shape, DType dtype) const { return Tensor::allocate(shape, dtype, device()); }

  /// `message` is a string literal. The op's name is put in front of it.
  Fault fault(OpdockStatus status, const char* message) const {
    FaultSlot slot{};
    opdock::check(services_.open_fault(call_.stream, &slot));
    return {slot, schema_, status, message};
  }

  /// Queues any number of blocks.
  template <class Kernel>
  void launch(std::int64_t blocks, const Kernel& kernel) const {
    launch(blocks, entry_of<Kernel>(), &kernel);
  }
  /// Queues the fewest blocks that have `threads`.
  template <class Kernel>
  void launch_threads(std::int64_t threads, const Kernel& kernel) const {
    launch(divide_up(threads, kThreadsOf<Kernel>), kernel);
  }

  /// For host code that serves many kernels with the same members, of which `kernel` is one.
  template <class Members>
  void launch(std::int64_t blocks, Entry entry, const Members* kernel) const {
    if (blocks < 0) fail<PluginError>("a GPU kernel was launched with ", blocks, " blocks");
    // A grid of HIP's has fewer than 2^32 threads.
    constexpr std::int64_t kMostBlocks = (std::int64_t{1} << 22) - 1;
    for (std::int64_t first = 0; first < blocks; first += kMostBlocks) {
      const auto count = static_cast<unsigned>(std::min(blocks - first, kMostBlocks));
      check(target::start(entry, kernel, {first, count, warp_size(), stream()}), "a launch");
    }
  }

 private:
  const OpdockKernelCall& call_;
  const char* schema_;
  const Services& services_;
  DeviceVisit visit_{};
};

}  // namespace opdock::gpu
