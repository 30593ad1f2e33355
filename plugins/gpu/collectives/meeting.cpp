#include "collectives/meeting.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <opdock/ops/copies.hpp>
#include <set>
#include <utility>
#include <vector>

namespace opdock::gpu {
namespace {

/// Two ranks get a communicator of their own, since the rest of their group may never call.
using Ranks = std::pair<std::int64_t /*group*/, std::int64_t /*peer, or -1*/>;

struct Connections {
  std::mutex mutex;
  std::map<Ranks, std::map<int /*device*/, Meeting::Connection>> by_ranks;
};

/// Never freed: at exit, a communicator could wait for ranks that have gone.
Connections& connections() {
  static auto* const all = new Connections;
  return *all;
}

/// Needs the lock.
void close_those_of_destroyed_groups() {
  std::erase_if(connections().by_ranks, [](const auto& entry) {
    return describe_group(entry.first.first).size == 0 && std::ranges::all_of(entry.second, [](const auto& on_device) {
             return on_device.second.communicator == nullptr || on_device.second.communicator->has_rested();
           });
  });
}

/// What a rank tells the others before they connect.
struct Introduction {
  bool has_library;
  ccl::CardId card;
  ccl::LinkId link;  ///< only the first rank's counts
};

}  // namespace

Meeting::Meeting(const Queue& queue, std::int64_t group, Optional<std::int64_t> peer, std::int64_t tag)
    : queue_(queue), group_(group), peer_(peer), tag_(tag), info_(describe_group(group)) {
  const std::scoped_lock lock(connections().mutex);
  const auto found = connections().by_ranks.find({group, peer ? *peer : -1});
  if (info_.size == 0 || found == connections().by_ranks.end()) return;
  const auto on_device = found->second.find(queue.device().index);
  if (on_device != found->second.end()) connection_ = on_device->second;
}

void Meeting::agree_on(Collective op, DType dtype, IntSpan shape, std::initializer_list<std::int64_t> more, Ints sent,
                       Ints expected) const {
  if (connection_.communicator != nullptr) connection_.communicator->require_intact();
  // With the serial, a rank that has moved to another device cannot wait for others that see no need to connect.
  Dims values{connection_.serial, static_cast<int>(op), to_c(dtype), shape_digest(shape)};
  for (const std::int64_t value : more) values.push_back(value);
  check_agreement(IntSpan(values), sent, expected, peer_, group_, tag_);
}

bool Meeting::copies_if_alone(const Tensor& output, const Tensor& input) const {
  if (is_alone()) copy_(output.as_strided(input.shape(), contiguous_strides(input.shape())), input);
  return is_alone();
}

std::shared_ptr<Communicator> Meeting::make_communicator() const {
  const int device = queue_.device().index;
  const std::optional<ccl::CardId> card = ccl::card_id(device);
  const Introduction mine{.has_library = card.has_value(),
                          .card = card.value_or(ccl::CardId{}),
                          .link = card && place() == 0 ? ccl::new_link_id() : ccl::LinkId{}};

  constexpr std::int64_t kBytes = sizeof(Introduction);
  const Tensor table = Tensor::allocate({size(), kBytes}, DType::uint8);
  const auto row = [&](int at) { return table.as_strided({kBytes}, {1}, at * kBytes); };
  std::memcpy(row(place()).raw_data(), &mine, kBytes);
  if (peer_) {
    for (const int at : {0, 1})
      at == place() ? send(row(at), *peer_, group_, tag_) : recv(row(at), *peer_, group_, tag_);
  } else {
    all_gather(table, row(place()), group_);
  }

  const std::span all(static_cast<const Introduction*>(table.raw_data()), size());
  std::set<ccl::CardId> cards;
  for (const Introduction& each : all) {
    if (!each.has_library || !cards.insert(each.card).second) return nullptr;
  }
  return std::make_shared<Communicator>(device, all[0].link, place(), size(),
                                        std::chrono::milliseconds(info_.timeout_ms));
}

bool Meeting::connect() {
  if (connection_.serial == 0) {
    connection_.communicator = make_communicator();
    const std::scoped_lock lock(connections().mutex);
    close_those_of_destroyed_groups();
    auto& by_device = connections().by_ranks[{group_, peer_ ? *peer_ : -1}];
    connection_.serial = std::ssize(by_device) + 1;
    by_device[queue_.device().index] = connection_;
  }
  return connection_.communicator != nullptr;
}

void Meeting::run(const std::function<void(ccl::Link*, void*)>& call) const {
  const OpdockStream* stream = nullptr;
  check(opdock_api->current_stream(queue_.device(), &stream));
  connection_.communicator->run(*stream, std::chrono::milliseconds(info_.timeout_ms),
                                [&](ccl::Link* link) { call(link, stream->handle); });
}

}  // namespace opdock::gpu
