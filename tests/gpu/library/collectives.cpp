// The device with warps of 32 has a library for collectives, with NCCL's limits, and the other has none. Messages
// between the ranks are files in a temporary folder.
#include "library/collectives.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <opdock/error.hpp>
#include <string>
#include <utility>
#include <vector>

#include "simulator/capture.hpp"
#include "simulator/memory.hpp"

namespace opdock::gpu::ccl {

struct Link {
  /// Each kind of trouble lasts until the link is aborted. A test asks for one in OPDOCK_SIM_LINK_TROUBLE.
  enum Trouble : std::uint8_t { none, never_ready, device_hangs, network_fails };

  std::string message(int from, int to, int number) const { return to_text(prefix, ".", from, ".", to, ".", number); }

  void send(const void* data, std::size_t bytes, int to) {
    const std::string name = message(rank, to, sent[to]++);
    std::ofstream(name + ".part", std::ios::binary)
        .write(static_cast<const char*>(data), static_cast<std::streamsize>(bytes));
    std::filesystem::rename(name + ".part", name);
  }

  void receive(void* data, std::size_t bytes, int from) {
    const std::string name = message(from, rank, received[from]++);
    for (int tries = 0; access(name.c_str(), F_OK) != 0; ++tries) {
      if (tries == 100'000) fail<DeviceError>("a real library would hang: rank ", from, " has sent nothing");
      usleep(200);
    }
    std::ifstream file(name, std::ios::binary);
    if (!file.read(static_cast<char*>(data), static_cast<std::streamsize>(bytes)) || file.peek() != EOF) {
      fail<DeviceError>("a real library would go wrong: rank ", from, " has sent another size");
    }
    std::filesystem::remove(name);
  }

  /// False if the call is to do nothing.
  bool start_call() {
    if (busy || sim::forbid_in_capture("a collective") != 0) fail<DeviceError>("the link is not ready for a call");
    busy = true;
    trouble = static_cast<Trouble>(sim::setting("OPDOCK_SIM_LINK_TROUBLE"));
    if (trouble == device_hangs || trouble == network_fails) sim::hold_up_streams(true);
    return trouble == none;
  }

  std::string prefix;
  int rank;
  int size;
  std::vector<int> sent;  ///< how many messages, for each rank
  std::vector<int> received;
  bool busy = true;
  Trouble trouble = none;
  int polls = 0;  ///< since trouble began
};

namespace {

template <class T>
T folded(Fold fold, T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (fold == Fold::sum || fold == Fold::product) return fold == Fold::sum ? a + b : a * b;
    return fold == Fold::min ? std::fmin(a, b) : std::fmax(a, b);
  } else {
    if (fold == Fold::min || fold == Fold::max) return fold == Fold::min ? std::min(a, b) : std::max(a, b);
    const auto wide = static_cast<std::uint64_t>(a);
    return static_cast<T>(fold == Fold::sum ? wide + b : wide * b);
  }
}

/// Rank `to` gets the input from `to * step` elements on.
void reduce(Link& link, const Reduction& call, std::size_t step) {
  if (!kFoldedDTypes.contains(call.dtype)) fail<DeviceError>("the library does not reduce ", call.dtype);
  if (!link.start_call()) return;
  visit_dtype<kFoldedDTypes>(call.dtype, [&]<class T>() {
    const std::size_t bytes = call.count * sizeof(T);
    for (int to = 0; to < link.size; ++to) link.send(static_cast<const T*>(call.input) + to * step, bytes, to);
    T* const total = static_cast<T*>(call.output);
    link.receive(total, bytes, 0);
    std::vector<T> terms(call.count);
    for (int from = 1; from < link.size; ++from) {
      link.receive(terms.data(), bytes, from);
      for (std::size_t at = 0; at < call.count; ++at) total[at] = folded(call.fold, total[at], terms[at]);
    }
  });
}

}  // namespace

std::optional<CardId> card_id(int device_index) {
  if (device_index != 0) return std::nullopt;
  CardId card{};
  to_text(sim::setting("OPDOCK_SIM_ONE_CARD") != 0 ? 0 : getpid()).copy(card.data(), card.size());
  return card;
}

LinkId new_link_id() {
  static int made = 0;
  LinkId id{};
  to_text("opdock-link-", getpid(), "-", ++made).copy(id.data(), id.size());
  return id;
}

Link* open(const LinkId& id, int rank, int size) {
  const char* const folder = std::getenv("TMPDIR");
  return new Link{to_text(folder != nullptr ? folder : "/tmp", "/", id.data()), rank, size, std::vector<int>(size),
                  std::vector<int>(size)};
}

// As with NCCL, the first answer after a call is no.
bool is_ready(Link* link) {
  if (std::exchange(link->busy, false)) return false;
  if (link->trouble == Link::network_fails && link->polls++ > 0) fail<DeviceError>("the network has failed");
  return link->trouble != Link::never_ready;
}

void abort(Link* link) noexcept {
  sim::hold_up_streams(false);
  delete link;
}

void all_reduce(Link* link, const Reduction& call, void* /*stream*/) { reduce(*link, call, 0); }
void reduce_scatter(Link* link, const Reduction& call, void* /*stream*/) { reduce(*link, call, call.count); }

void all_gather(Link* link, const void* input, void* output, std::size_t bytes_each, void* /*stream*/) {
  if (!link->start_call()) return;
  for (int to = 0; to < link->size; ++to) link->send(input, bytes_each, to);
  for (int from = 0; from < link->size; ++from) {
    link->receive(static_cast<char*>(output) + from * bytes_each, bytes_each, from);
  }
}

void broadcast(Link* link, const Parcel& from_root, void* /*stream*/) {
  if (!link->start_call()) return;
  for (int to = 0; link->rank == from_root.rank && to < link->size; ++to)
    link->send(from_root.data, from_root.bytes, to);
  link->receive(from_root.data, from_root.bytes, from_root.rank);
}

void exchange(Link* link, std::span<const Parcel> sent, std::span<const Parcel> received, void* /*stream*/) {
  if (!link->start_call()) return;
  for (const Parcel& parcel : sent) link->send(parcel.data, parcel.bytes, parcel.rank);
  for (const Parcel& parcel : received) link->receive(parcel.data, parcel.bytes, parcel.rank);
}

}  // namespace opdock::gpu::ccl
