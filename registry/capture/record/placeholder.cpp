#include "capture/record/placeholder.hpp"

#include <atomic>
#include <bit>

#include "dispatch/watch.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// A placeholder's `deleter_context`.
struct Mark {
  std::uint32_t capture;
  StorageId storage;
};

void stop_watching(void* /*mark*/) { --watcher_count; }

constinit std::atomic<std::uint32_t> captures_begun{0};

}  // namespace

Placeholders::Placeholders() : serial_(++captures_begun) {}

Tensor Placeholders::make(Tensor blank, Device device, StorageId storage, std::int64_t misalignment) {
  auto& record = static_cast<TensorRecord&>(*blank.handle());
  if (next_address_ > std::int64_t{1} << 61) fail<MemoryError>("the captured tensors have over 2^61 bytes in all");
  record.data = placeholder_address(next_address_ + misalignment);
  next_address_ += static_cast<std::int64_t>(align_up(record.allocation_bytes) + kAlignment);
  record.device = device;
  record.flags |= OPDOCK_TENSOR_PLACEHOLDER;
  record.deleter = stop_watching;
  record.deleter_context = std::bit_cast<void*>(Mark{.capture = serial_, .storage = storage});
  ++watcher_count;
  return blank;
}

std::optional<StorageId> Placeholders::storage_of(const Tensor& tensor) const {
  const TensorRecord& owner = owner_of(*tensor.handle());
  if (owner.deleter != stop_watching) return std::nullopt;
  const auto mark = std::bit_cast<Mark>(owner.deleter_context);
  return mark.capture == serial_ ? std::optional(mark.storage) : std::nullopt;
}

}  // namespace opdock::core
