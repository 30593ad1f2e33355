// One collective call, as the hosts of its ranks prepare it through the CPU's collective ops.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <opdock/families/collectives.hpp>
#include <opdock/gpu/queue.hpp>

#include "collectives/communicator.hpp"

namespace opdock::gpu {

enum class Collective : std::uint8_t { all_reduce, reduce_scatter, all_gather, broadcast, all_to_all, send };

class Meeting {
 public:
  /// Of all the group's ranks, or of this one and `peer`.
  Meeting(const Queue& queue, std::int64_t group, Optional<std::int64_t> peer = std::nullopt, std::int64_t tag = 0);

  /// Of the whole group.
  const GroupInfo& group() const { return info_; }
  /// Where this rank stands among those that meet.
  int place() const { return static_cast<int>(peer_ ? std::int64_t{info_.rank > *peer_} : info_.rank); }

  /// Throws on every rank unless all give the same; for `sent` and `expected`, see `check_agreement`. It must come
  /// before anything that may fail or decline on only some ranks.
  void agree_on(Collective op, DType dtype, IntSpan shape, std::initializer_list<std::int64_t> more, Ints sent = {},
                Ints expected = {}) const;

  bool is_alone() const { return info_.size == 1; }
  /// If so, it does all there is to do for two contiguous tensors with the same number of elements.
  bool copies_if_alone(const Tensor& output, const Tensor& input) const;

  /// False, on every rank, if one lacks the library or two share a card.
  bool connect();
  /// After `connect`. `call` queues work on the stream that it is given.
  void run(const std::function<void(ccl::Link*, void*)>& call) const;

  struct Connection {
    std::int64_t serial = 0;  ///< among those of the same ranks, on any devices; 0 if there is none yet
    std::shared_ptr<Communicator> communicator;
  };

 private:
  int size() const { return peer_ ? 2 : static_cast<int>(info_.size); }
  std::shared_ptr<Communicator> make_communicator() const;

  const Queue& queue_;
  std::int64_t group_;
  Optional<std::int64_t> peer_;
  std::int64_t tag_;
  GroupInfo info_;
  Connection connection_;
};

}  // namespace opdock::gpu
