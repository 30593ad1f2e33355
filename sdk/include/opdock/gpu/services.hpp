// What a GPU's plugin does for kernels, its own and other plugins'. These structs cross between plugins, so they are
// plain data and only grow at the end.
#pragma once

#include <opdock/types.h>

#include <cstdint>

namespace opdock::gpu {

/// The first fault on a stream since its last synchronisation, in host memory that kernels can write.
struct FaultRecord {
  const char* schema;  ///< null while there is none
  const char* message;
  std::int64_t numbers[3];
  OpdockStatus status;
};

/// Where one call reports.
struct FaultSlot {
  FaultRecord* record;
  std::uint64_t* flag;  ///< on the device; it equals `ticket` once the call has a fault
  std::uint64_t ticket;
};

/// A device while it is this thread's current one.
struct DeviceVisit {
  std::uint64_t scope[4];  ///< the plugin's own
  std::int32_t warp_size;
  std::int32_t multiprocessors;
};

/// `OpdockStream::context` points to this on `cuda` and `hip`.
struct Services {
  std::uint32_t struct_size;
  OpdockStatus (*enter)(const OpdockStream* stream, DeviceVisit* visit);
  void (*leave)(const DeviceVisit* visit);
  /// Turns an error of the vendor's runtime into opdock's.
  OpdockStatus (*fail)(int vendor_status, const char* action);
  OpdockStatus (*open_fault)(const OpdockStream* stream, FaultSlot* slot);
};

}  // namespace opdock::gpu
