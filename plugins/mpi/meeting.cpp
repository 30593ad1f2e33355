#include "meeting.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

namespace opdock::mpi {
namespace {

/// Of all ranks together. Beyond it, giving everything to everyone costs more than further steps do.
constexpr std::int64_t kCarriedBytes = 8192;

/// Just past these sizes Open MPI takes a slower protocol. A record's header should not push data over them.
std::int64_t overhang(std::int64_t bytes) {
  for (const std::int64_t limit : {kInlineBytes, kEagerBytes}) {
    if (bytes > limit && bytes <= limit + kInlineBytes) return bytes - limit;
  }
  return 0;
}

constexpr std::int64_t padded(std::int64_t bytes) { return (bytes + 7) / 8 * 8; }

}  // namespace

Meeting::Meeting(std::vector<int> ranks, int place)
    : ranks_(std::move(ranks)),
      place_(place),
      data_limit_(padded(kCarriedBytes / std::ssize(ranks_))),
      room_(std::int64_t{sizeof(Record)} + data_limit_),
      records_(std::make_unique_for_overwrite<std::byte[]>(room_ * ranks_.size())),
      data_(ranks_.size()) {}

// Bruck's all-gather: a rank holds the records of the places from its own on, and each round doubles them.
bool Meeting::hold(Link* link, const Offer& offer, int send_tag, int receive_tag, Seconds limit) {
  const std::size_t count = ranks_.size();
  const auto ahead = [&](std::size_t steps) { return place_ + steps - (place_ + steps >= count ? count : 0); };
  std::byte* end = records_.get();
  const auto take_record = [&](std::size_t place) {
    data_[place] = end + sizeof(Record);
    end += record(place).size;
  };

  const std::int64_t carried = carries(std::ssize(offer.data)) ? std::ssize(offer.data) : 0;
  const auto size = static_cast<std::int32_t>(sizeof(Record) + padded(carried));
  new (end) Record{.call = offer.call, .balance = offer.balance, .size = size, .head = 0, .rest = 0};
  std::copy_n(offer.data.data(), carried, end + sizeof(Record));
  take_record(place_);

  for (std::size_t held = 1; held < count; held *= 2) {
    const std::size_t passed = std::min(held, count - held);
    const std::byte* const passed_end = passed == held ? end : data_[ahead(passed)] - sizeof(Record);
    const Message send{ranks_[ahead(count - held)], send_tag, records_.get(), passed_end - records_.get()};
    const Message receive{ranks_[ahead(held)], receive_tag, end, room_ * static_cast<std::int64_t>(passed)};
    if (!pass_on(*link, send, receive, limit)) {
      [[maybe_unused]] const std::byte* const left_to_mpi = records_.release();
      return false;
    }
    for (std::size_t index = 0; index < passed; ++index) take_record(ahead(held + index));
  }
  return true;
}

bool Meeting::pass_on(Link& link, Message send, Message receive, Seconds limit) {
  const auto rest_of = [](const Message& message) {
    const auto& first = *static_cast<const Record*>(message.data);
    return Message{message.peer, message.tag, static_cast<std::byte*>(message.data) + first.head, first.rest};
  };
  auto& own = *static_cast<Record*>(send.data);
  own.rest = static_cast<std::uint16_t>(overhang(send.bytes));
  send.bytes -= own.rest;
  own.head = static_cast<std::uint16_t>(send.bytes);
  if (!link.transfer(std::array{send, rest_of(send)}, {&receive, 1}, Awaited::arrival, limit)) return false;
  const Message rest = rest_of(receive);
  return rest.bytes == 0 || link.transfer({}, {&rest, 1}, Awaited::arrival, limit);
}

bool Meeting::is_unanimous() const {
  for (std::size_t place = 1; place < data_.size(); ++place) {
    if (record(place).call != record(0).call) return false;
  }
  return true;
}

void Meeting::require_agreement() const {
  std::uint64_t balance = 0;
  const Call& first = record(0).call;
  for (std::size_t place = 0; place < data_.size(); ++place) {
    balance += record(place).balance;
    const Call& other = record(place).call;
    if (other == first) continue;
    const char* const unseen = other.kind <= Kind::send_or_recv ? ", in another shape" : " with other values";
    fail<ValueError>("the ranks disagree: rank ", ranks_[0], " ", first, ", and rank ", ranks_[place], " ", other,
                     to_text(first) == to_text(other) ? unseen : "");
  }
  if (balance != 0) fail<ValueError>("the ranks disagree: what one sends is not what its receiver expects");
}

}  // namespace opdock::mpi
