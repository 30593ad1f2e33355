// A group as one of its processes sees it, and the two steps of which collective ops are made: meeting and moving.
#pragma once

#include <atomic>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <mutex>
#include <opdock/tensor.hpp>
#include <span>

#include "link.hpp"
#include "meeting.hpp"

namespace opdock::mpi {

using Messages = boost::container::small_vector<Message, 8>;

struct Run {
  std::byte* start;
  std::int64_t bytes;
};

inline std::byte* start_of(const Tensor& tensor) { return static_cast<std::byte*>(tensor.raw_data()); }
inline std::int64_t bytes_of(const Tensor& tensor) { return tensor.numel() * size_of(tensor.dtype()); }
inline std::span<const std::byte> contents_of(const Tensor& tensor) {
  return {start_of(tensor), static_cast<std::size_t>(bytes_of(tensor))};
}

/// MPI's tags. The whole group has two; each of the caller's tags has three, for pairs of ranks.
inline constexpr int kMeetingTag = 0;
inline constexpr int kDataTag = 1;
struct PairTags {
  explicit PairTags(std::int64_t tag);
  int to_receiver;
  int to_sender;
  int between_equals;
};

class Group {
 public:
  /// `link` is null for a lone process, and outside the group, where `rank` is -1.
  Group(std::unique_ptr<Link> link, int rank, int size, Seconds limit);

  int rank() const { return rank_; }
  int size() const { return size_; }
  Link* link() const { return link_.get(); }
  Seconds limit() const { return limit_.load(std::memory_order_relaxed); }
  void set_limit(Seconds limit) { limit_ = limit; }

  /// Throws unless this thread can take part in a call.
  void require_usable() const;

  /// Held from a call's meeting to the end of its moves. Calls between two ranks need no turn.
  std::mutex& turn() { return turn_; }

  /// Returns once all ranks have made the same call. The result lasts for the turn.
  const Meeting& meet(const Offer& offer);
  /// Likewise with `peer` alone.
  Meeting meet(std::int64_t peer, const Offer& offer, int send_tag, int receive_tag);

  /// Runs checks that may fail on some ranks only, and then has the others' meeting fail too.
  template <class Checks>
  auto checked(Checks checks) {
    try {
      return checks();
    } catch (const Error&) {
      attend({.call = {.kind = Kind::refused}}, limit());
      throw;
    }
  }

  /// As `meet`, but says whether the calls were the same.
  bool attend(const Offer& offer, Seconds limit);

  /// After a meeting. MPI cannot take back a transfer that is under way, so at the limit the job ends.
  void move(const Messages& sends, const Messages& receives) const;
  void broadcast(const Tensor& tensor, int root) const;

  /// Moves the Run `sent(peer)` to each other rank, and `received(peer)` from it.
  template <class Sent, class Received>
  void exchange(Sent sent, Received received) const {
    Messages sends;
    Messages receives;
    for (int step = 1; step < size_; ++step) {
      const int peer = (rank_ + step) % size_;
      const Run from = sent(peer);
      const Run to = received(peer);
      sends.push_back({peer, kDataTag, from.start, from.bytes});
      receives.push_back({peer, kDataTag, to.start, to.bytes});
    }
    move(sends, receives);
  }

  int next_sender(int tag) const;

  /// Whether a meeting of any group was given up. Such a process cannot finalise MPI.
  static bool any_is_broken() { return any_gave_up; }

 private:
  [[noreturn]] void give_up(const std::string& awaited);
  [[noreturn]] void end_stalled_job() const;

  static inline constinit std::atomic<bool> any_gave_up = false;

  std::unique_ptr<Link> link_;
  int rank_;
  int size_;
  std::atomic<Seconds> limit_;
  std::atomic<bool> broken_ = false;
  std::mutex turn_;
  Meeting meeting_;
};

}  // namespace opdock::mpi
