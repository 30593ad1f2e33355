// How a kernel reports bad data, such as an index out of range, and leaves the device usable.
#pragma once

#include <cstdint>
#include <opdock/gpu/atomics.hpp>
#include <opdock/gpu/queue.hpp>

namespace opdock::gpu {

OPDOCK_GPU void Fault::raise(std::int64_t first, std::int64_t second, std::int64_t third) const {
  // One thread of the call gets past this, and a stream runs one kernel at a time.
  if (raised() || atomic_exchange(slot_.flag, slot_.ticket) == slot_.ticket) return;
  volatile FaultRecord& record = *slot_.record;
  if (record.schema != nullptr) return;
  record.message = message_;
  record.numbers[0] = first;
  record.numbers[1] = second;
  record.numbers[2] = third;
  record.status = status_;
  target::fence_for_host();
  record.schema = schema_;
}

OPDOCK_GPU bool Fault::raised() const { return atomic_load(slot_.flag) == slot_.ticket; }

}  // namespace opdock::gpu
