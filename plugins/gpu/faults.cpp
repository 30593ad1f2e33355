#include "faults.hpp"

#include <opdock/plugin.h>

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <opdock/error.hpp>
#include <string>
#include <string_view>

#include "recording.hpp"
#include "runtime/device.hpp"

namespace opdock::gpu {
namespace {

/// Calls take turns with this many flags, so that those of several threads can interleave on one stream.
constexpr std::size_t kFlags = 512;

struct Board {
  FaultRecord* record;
  std::uint64_t* flags;
  std::uint64_t tickets;
};

/// The core keeps a device's streams in a few fixed places, so their boards are kept too, until the process ends.
struct Boards {
  std::mutex mutex;
  std::map<const OpdockStream*, Board> by_stream;
  std::map<const OpdockStream*, std::string> failures;
};

Boards& boards() {
  static auto* const all = new Boards;
  return *all;
}

Board new_board(const OpdockStream& stream) {
  static const std::array<std::uint64_t, kFlags> kZeros{};
  void* memory = nullptr;
  check(vendor::allocate(&memory, sizeof(kZeros)), "an allocation");
  std::unique_ptr<void, decltype(&vendor::free)> flags(memory, vendor::free);
  check(vendor::copy(flags.get(), kZeros.data(), sizeof(kZeros), OPDOCK_COPY_TO_DEVICE, stream.handle), "a copy");
  check(vendor::allocate_pinned(&memory, sizeof(FaultRecord)), "pinning host memory");
  return {new (memory) FaultRecord{}, static_cast<std::uint64_t*>(flags.release()), 0};
}

std::string describe(const FaultRecord& record) {
  const std::string_view schema = record.schema;
  std::string text = to_text(schema.substr(0, schema.find_first_of(".(")), ": ", record.message);
  for (const std::int64_t number : record.numbers) {
    if (const std::size_t gap = text.find("{}"); gap != std::string::npos) text.replace(gap, 2, to_text(number));
  }
  return text;
}

}  // namespace

FaultSlot open_fault(const OpdockStream& stream) {
  const OpdockStream& running = *running_stream(&stream);
  const std::scoped_lock lock(boards().mutex);
  auto found = boards().by_stream.find(&running);
  if (found == boards().by_stream.end()) found = boards().by_stream.emplace(&running, new_board(running)).first;
  Board& board = found->second;
  // Every launch of a graph has the same ticket, so a flag that nothing cleared would stay raised after one fault.
  if (std::uint64_t* const flag = recorded_flag(stream)) return {board.record, flag, 1};
  ++board.tickets;
  return {board.record, board.flags + board.tickets % kFlags, board.tickets};
}

void fail_stream(const OpdockStream& stream, const std::string& message) {
  const std::scoped_lock lock(boards().mutex);
  boards().failures.emplace(&stream, message);
}

void throw_pending_fault(const OpdockStream& stream) {
  const std::scoped_lock lock(boards().mutex);
  if (const auto failure = boards().failures.extract(&stream)) throw DeviceError(failure.mapped());
  const auto found = boards().by_stream.find(&stream);
  if (found == boards().by_stream.end()) return;
  // Another thread may have queued a kernel since. That writes `schema` last, and nothing while it is set.
  FaultRecord& record = *found->second.record;
  const std::atomic_ref schema(record.schema);
  if (schema.load() == nullptr) return;
  const FaultRecord raised = record;
  schema.store(nullptr);
  throw_error(raised.status, describe(raised));
}

}  // namespace opdock::gpu
