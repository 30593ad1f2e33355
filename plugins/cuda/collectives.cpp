// Collectives through NCCL, where its header was at hand for the build and its library is at run time.
#include "library/collectives.hpp"

#if __has_include(<nccl.h>)

#include <nccl.h>
#include <opdock/plugin.h>

#include <bit>

#include "opened_library.hpp"
#include "runtime/device.hpp"

namespace opdock::gpu::ccl {
namespace {

class Nccl : public OpenedLibrary<Nccl> {
 public:
  static constexpr const char* kFile = "libnccl.so." OPDOCK_TEXT(NCCL_MAJOR);

  void check(ncclResult_t result, const char* action) const {
    if (result == ncclSuccess || result == ncclInProgress) return;
    fail<DeviceError>("NCCL failed in ", action, ": ", result_text(result), "; ", last_error(nullptr));
  }

  OPDOCK_IMPORT(result_text, ncclGetErrorString);
  OPDOCK_IMPORT(last_error, ncclGetLastError);
  OPDOCK_IMPORT(new_id, ncclGetUniqueId);
  OPDOCK_IMPORT(join, ncclCommInitRankConfig);
  OPDOCK_IMPORT(read_state, ncclCommGetAsyncError);
  OPDOCK_IMPORT(abort, ncclCommAbort);
  OPDOCK_IMPORT(all_reduce, ncclAllReduce);
  OPDOCK_IMPORT(reduce_scatter, ncclReduceScatter);
  OPDOCK_IMPORT(all_gather, ncclAllGather);
  OPDOCK_IMPORT(broadcast, ncclBroadcast);
  OPDOCK_IMPORT(send, ncclSend);
  OPDOCK_IMPORT(receive, ncclRecv);
  OPDOCK_IMPORT(start_group, ncclGroupStart);
  OPDOCK_IMPORT(end_group, ncclGroupEnd);
};

const Nccl& nccl() { return *Nccl::get(); }

ncclComm_t as_comm(Link* link) { return reinterpret_cast<ncclComm_t>(link); }
cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }

ncclDataType_t type_of(DType dtype) {
  switch (dtype) {
    case DType::int8: return ncclInt8;
    case DType::uint8: return ncclUint8;
    case DType::int32: return ncclInt32;
    case DType::uint32: return ncclUint32;
    case DType::int64: return ncclInt64;
    case DType::uint64: return ncclUint64;
    case DType::float32: return ncclFloat32;
    case DType::float64: return ncclFloat64;
    default: fail<PluginError>("NCCL was asked to reduce ", dtype);
  }
}

ncclRedOp_t operation_of(Fold fold) {
  constexpr std::array kInOrderOfFold{ncclSum, ncclProd, ncclMin, ncclMax};
  return kInOrderOfFold[static_cast<std::size_t>(fold)];
}

}  // namespace

std::optional<CardId> card_id(int device_index) {
  if (Nccl::get() == nullptr) return std::nullopt;
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, device_index), "reading a device's properties");
  return std::bit_cast<CardId>(card.uuid);
}

LinkId new_link_id() {
  ncclUniqueId id{};
  nccl().check(nccl().new_id(&id), "starting");
  return std::bit_cast<LinkId>(id);
}

// A blocking communicator could wait for a dead rank without end, inside a call, and could not be aborted meanwhile.
Link* open(const LinkId& id, int rank, int size) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclComm_t comm = nullptr;
  nccl().check(nccl().join(&comm, size, std::bit_cast<ncclUniqueId>(id), rank, &config), "joining the other ranks");
  return reinterpret_cast<Link*>(comm);
}

bool is_ready(Link* link) {
  ncclResult_t state = ncclSuccess;
  nccl().check(nccl().read_state(as_comm(link), &state), "reporting its state");
  nccl().check(state, "the background");
  return state == ncclSuccess;
}

// NOLINTNEXTLINE(bugprone-exception-escape): with a link, the library is open
void abort(Link* link) noexcept { nccl().abort(as_comm(link)); }

void all_reduce(Link* link, const Reduction& call, void* stream) {
  nccl().check(nccl().all_reduce(call.input, call.output, call.count, type_of(call.dtype), operation_of(call.fold),
                                 as_comm(link), as_stream(stream)),
               "a reduction");
}

void reduce_scatter(Link* link, const Reduction& call, void* stream) {
  nccl().check(nccl().reduce_scatter(call.input, call.output, call.count, type_of(call.dtype), operation_of(call.fold),
                                     as_comm(link), as_stream(stream)),
               "a reduction");
}

void all_gather(Link* link, const void* input, void* output, std::size_t bytes_each, void* stream) {
  nccl().check(nccl().all_gather(input, output, bytes_each, ncclUint8, as_comm(link), as_stream(stream)), "gathering");
}

void broadcast(Link* link, const Parcel& from_root, void* stream) {
  const auto& [data, bytes, root] = from_root;
  nccl().check(nccl().broadcast(data, data, bytes, ncclUint8, root, as_comm(link), as_stream(stream)), "a broadcast");
}

void exchange(Link* link, std::span<const Parcel> sent, std::span<const Parcel> received, void* stream) {
  nccl().check(nccl().start_group(), "an exchange");
  ncclResult_t failure = ncclSuccess;  // The group has to be ended even so.
  const auto add = [&](auto* function, std::span<const Parcel> parcels) {
    for (const auto& [data, bytes, rank] : parcels) {
      const ncclResult_t result = function(data, bytes, ncclUint8, rank, as_comm(link), as_stream(stream));
      if (result != ncclSuccess && result != ncclInProgress) failure = result;
    }
  };
  add(nccl().send, sent);
  add(nccl().receive, received);
  nccl().check(nccl().end_group(), "an exchange");
  nccl().check(failure, "an exchange");
}

}  // namespace opdock::gpu::ccl

#else

#include "collectives/no_library.hpp"

#endif
