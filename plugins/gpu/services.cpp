// The runtime as the launches of any plugin reach it.
#include <memory>
#include <opdock/error.hpp>
#include <opdock/gpu/services.hpp>

#include "faults.hpp"
#include "runtime/device.hpp"

namespace opdock::gpu {
namespace {

static_assert(sizeof(DeviceScope) <= sizeof(DeviceVisit::scope));

OpdockStatus enter(const OpdockStream* stream, DeviceVisit* visit) {
  return guard([&] {
    const vendor::Properties& device = properties(stream->device.index);
    visit->warp_size = device.warp_size;
    visit->multiprocessors = device.multiprocessors;
    new (visit->scope) DeviceScope(stream->device.index);
  });
}

void leave(const DeviceVisit* visit) { std::destroy_at(reinterpret_cast<const DeviceScope*>(visit->scope)); }

OpdockStatus report(int vendor_status, const char* action) {
  return guard([&] { check(vendor_status, action); });
}

OpdockStatus give_fault_slot(const OpdockStream* stream, FaultSlot* slot) {
  return guard([&] { *slot = open_fault(*stream); });
}

constinit Services table{
    .struct_size = sizeof(Services), .enter = enter, .leave = leave, .fail = report, .open_fault = give_fault_slot};

}  // namespace

void* services() { return &table; }

}  // namespace opdock::gpu
