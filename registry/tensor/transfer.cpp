#include "tensor/transfer.hpp"

#include <cstddef>

#include "device/graph_recorder.hpp"
#include "device/types.hpp"
#include "hooks/trace.hpp"
#include "tensor/layout.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// A call of `copy` is taken to cost as much as moving this many more bytes.
constexpr std::int64_t kBytesPerCopyCall = 4096;

std::int32_t direction_between(const Tensor& to, const Tensor& from) {
  if (to.device().is_cpu()) return OPDOCK_COPY_TO_HOST;
  return from.device().is_cpu() ? OPDOCK_COPY_TO_DEVICE : OPDOCK_COPY_ON_DEVICE;
}

}  // namespace

Runs::Runs(const Tensor& to, const Tensor& from) : to_(to), from_(from) {
  for (const std::int64_t dim : innermost_first(*to.handle())) {
    if (to.shape()[dim] == 1) continue;
    if (outer_.empty() && to.strides()[dim] == length_ && from.strides()[dim] == length_) {
      length_ *= to.shape()[dim];
    } else {
      outer_.push_back(dim);
    }
  }
}

void Runs::transfer(bool wait) const {
  OptionalSpan span;
  if (is_tracing()) begin_transfer(span, to_, from_);
  const std::int32_t direction = direction_between(to_, from_);
  const bool downward = direction == OPDOCK_COPY_TO_HOST;
  Accelerator& accelerator = accelerator_of((downward ? from_ : to_).device());
  Streams& streams = accelerator.streams;
  const bool crosses = direction != OPDOCK_COPY_ON_DEVICE;
  if (crosses) {
    GraphRecorder::forbid();
    streams.release_finished();
  }
  // A GPU's copy of pageable memory blocks until the stream gets to it. Under the lock, that would stall all others.
  if (crosses && wait && streams.has_had_others()) streams.synchronize_quietly(streams.current().bit());
  StreamSet queued_on = 0;
  const std::int64_t size = size_of(to_.dtype());
  try {
    const DeviceMemory::Access access(accelerator.memory);
    const Stream& stream = access.stream();
    queued_on = stream.bit();
    access.read(device_buffer_of(from_));
    access.write(device_buffer_of(to_));
    for (std::int64_t run = 0; run < count(); ++run) {
      auto* to = static_cast<std::byte*>(to_.raw_data());
      const auto* from = static_cast<const std::byte*>(from_.raw_data());
      std::int64_t rest = run;
      for (const std::int64_t dim : outer_) {
        to += rest % to_.shape()[dim] * to_.strides()[dim] * size;
        from += rest % to_.shape()[dim] * from_.strides()[dim] * size;
        rest /= to_.shape()[dim];
      }
      check(accelerator.def.copy(&stream, to, from, bytes_each(), direction));
    }
    if (!crosses || (!wait && streams.hold(stream, downward ? to_ : from_))) return;
  } catch (...) {
    streams.synchronize_quietly(queued_on);  // The earlier runs still use the host's memory.
    throw;
  }
  streams.synchronize(queued_on);
}

bool is_one_run(const Tensor& to, const Tensor& from) {
  return to.dtype() == from.dtype() && to.shape() == from.shape() && to.numel() > 0 && Runs(to, from).count() == 1;
}

bool are_peers(Device to, Device from) {
  return to.type == from.type && accelerator_of(to).def.copy_from_peer != nullptr;
}

void copy_between_peers(const Tensor& to, const Tensor& from) {
  OptionalSpan span;
  if (is_tracing()) begin_transfer(span, to, from);
  accelerator_of(from.device()).memory.finish(*device_buffer_of(from));
  Accelerator& target = accelerator_of(to.device());
  StreamSet queued_on = 0;
  {
    const DeviceMemory::Access access(target.memory);
    queued_on = access.stream().bit();
    access.write(device_buffer_of(to));
    const std::int64_t bytes = to.numel() * size_of(to.dtype());
    check(target.def.copy_from_peer(&access.stream(), to.raw_data(), from.raw_data(), bytes, from.device().index));
  }
  target.streams.synchronize(queued_on);
}

Tensor download(const Tensor& source) {
  const DType dtype = source.dtype();
  if (source.numel() == 0) return allocate_tensor(source.shape(), dtype, kCpu);
  const ByteRange range = byte_range(source.shape(), source.strides().data(), dtype);
  const Runs own(source, source);
  if (own.count() * (own.bytes_each() + kBytesPerCopyCall) < range.end - range.begin) {
    Tensor packed = allocate_tensor(source.shape(), dtype, kCpu, source.handle());
    Runs(packed, source).transfer(true);
    return packed;
  }
  // Everything from its first byte to its last, gaps and all, in one copy.
  const std::int64_t first = range.begin / size_of(dtype);
  const Tensor span = source.as_strided({(range.end - range.begin) / size_of(dtype)}, {1}, first);
  const Tensor copy = allocate_tensor(span.shape(), dtype, kCpu);
  Runs(copy, span).transfer(true);
  return copy.as_strided(source.shape(), source.strides(), -first);
}

}  // namespace opdock::core
