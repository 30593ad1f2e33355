// Tensors with no elements, which stand for the storages of one capture.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <optional>

#include "capture/graph.hpp"

namespace opdock::core {

/// Far from any real address.
inline void* placeholder_address(std::int64_t offset) {
  return reinterpret_cast<void*>((std::intptr_t{1} << 62) + offset);  // NOLINT(performance-no-int-to-ptr): never read
}

/// Gives each storage addresses of its own, so that tests for overlap work on placeholders as on real tensors.
class Placeholders {
 public:
  Placeholders();

  /// Turns `blank`, a new tensor on meta, into the placeholder for the whole of `storage`. Calls are watched while any
  /// view of it lives, so that one which outlives its capture is refused. `misalignment` is that of the real memory.
  Tensor make(Tensor blank, Device device, StorageId storage, std::int64_t misalignment = 0);

  /// Nothing unless `tensor` is a view of one that `make` has given.
  std::optional<StorageId> storage_of(const Tensor& tensor) const;

 private:
  std::uint32_t serial_;
  std::int64_t next_address_ = 0;
};

}  // namespace opdock::core
