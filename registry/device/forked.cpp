// What becomes of plugins' devices in a forked child.
#include <opdock/device_graph.h>

#include <memory>
#include <type_traits>

#include "device/types.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

/// Stands in for a device's function: fails, or where it cannot, as when it frees, does nothing.
template <class Result, class... Args>
Result refuse_in_child(Args... /*args*/) noexcept {
  if constexpr (!std::is_void_v<Result>) {
    return blame("device", record_error(OPDOCK_DEVICE_ERROR, kLostToFork));
  }
}

template <class Result, class... Args>
void disarm(Result (*&function)(Args...)) {
  if (function != nullptr) function = refuse_in_child<Result, Args...>;
}

constexpr OpdockDeviceGraphDef kDisarmedGraphs{.struct_size = sizeof(OpdockDeviceGraphDef),
                                               .begin = refuse_in_child,
                                               .end = refuse_in_child,
                                               .launch = refuse_in_child,
                                               .destroy = refuse_in_child};

}  // namespace

void DeviceMemory::restart_in_child() noexcept {
  // The cache is not freed: a thread that is now gone may have been changing it.
  std::construct_at(&mutex_);
  std::construct_at(&cached_by_size_);
  info_.cached_bytes = 0;
}

void Streams::restart_in_child() noexcept {
  std::construct_at(&lifetime_mutex_);
  std::construct_at(&mutex_);
  guard([&] { std::construct_at(&held_); });
}

void DeviceType::restart_in_child() noexcept {
  for (Accelerator& accelerator : accelerators_) {
    accelerator.streams.restart_in_child();
    accelerator.memory.restart_in_child();
  }
  if (def_.synchronize == nullptr) return;
  is_lost_to_fork_ = true;
  // Calls stop at accelerator_of. These are what tensors, events and plans that the child inherits can still reach.
  const auto disarm_all = [](auto&... functions) { (disarm(functions), ...); };
  disarm_all(def_.allocate, def_.free, def_.copy, def_.synchronize, def_.synchronize_device, def_.free_pinned,
             def_.destroy_stream, def_.record_event, def_.wait_event, def_.is_event_done, def_.destroy_event,
             def_.synchronize_event, def_.elapsed_seconds);
  if (def_.graphs != nullptr) def_.graphs = &kDisarmedGraphs;
}

}  // namespace opdock::core
