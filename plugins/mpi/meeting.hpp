// The step with which every collective op starts: each rank learns every other's Call, and small data rides along.
// Its pattern of messages and the room for them depend only on the number of ranks. So ranks that disagree still
// finish it, all see the disagreement, and stay in step for their next call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "call.hpp"
#include "link.hpp"

namespace opdock::mpi {

/// What a rank brings.
struct Offer {
  Call call;
  std::span<const std::byte> data = {};  ///< left behind unless the meeting `carries` that much
  std::uint64_t balance = 0;             ///< see balance_of
};

class Meeting {
 public:
  /// Between `ranks`, of which this process is the one at `place`.
  Meeting(std::vector<int> ranks, int place);

  bool carries(std::int64_t bytes) const { return bytes <= data_limit_; }

  /// False at the limit, after which the meeting must not be held again.
  bool hold(Link* link, const Offer& offer, int send_tag, int receive_tag, Seconds limit);

  // These read the latest meeting.
  bool is_unanimous() const;
  /// Throws the same error on every rank, unless all made the same call.
  void require_agreement() const;
  /// Each place's data.
  std::span<const std::byte* const> data() const { return data_; }

 private:
  /// Its data follows it, padded to its alignment.
  struct Record {
    Call call;
    std::uint64_t balance;
    std::int32_t size;  ///< with the data
    /// In a message's first record: unless `rest` is zero, it has `head` bytes, and `rest` more follow in another.
    std::uint16_t head;
    std::uint16_t rest;
  };

  static bool pass_on(Link& link, Message send, Message receive, Seconds limit);
  const Record& record(std::size_t place) const { return reinterpret_cast<const Record*>(data_[place])[-1]; }

  std::vector<int> ranks_;
  std::size_t place_;
  std::int64_t data_limit_;
  std::int64_t room_;  ///< for one record
  std::unique_ptr<std::byte[]> records_;
  std::vector<const std::byte*> data_;
};

}  // namespace opdock::mpi
