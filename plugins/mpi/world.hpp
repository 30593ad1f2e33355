// The process's groups by number, from its first collective op to its exit.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "group.hpp"

namespace opdock::mpi {

inline constexpr Seconds kDefaultLimit{300};

class World {
 public:
  /// The first call joins the job, if a launcher has started one, and may take `limit` for that.
  static World& get(Seconds limit = kDefaultLimit);

  Group& everyone() { return *everyone_; }
  /// Null if there is none.
  std::shared_ptr<Group> find(std::int64_t number);
  /// Ranks that add their groups in one order get the same numbers.
  std::int64_t add(std::shared_ptr<Group> group);
  /// 0 removes all the others.
  void remove(std::int64_t number);

 private:
  explicit World(Seconds limit);
  void leave();

  std::shared_ptr<Group> everyone_;
  std::mutex mutex_;
  std::map<std::int64_t, std::shared_ptr<Group>> others_;
  std::int64_t latest_number_ = 0;
};

/// Throws if there is none.
std::shared_ptr<Group> group_numbered(std::int64_t number);

/// A group, which this thread has to itself for one call.
class Turn {
 public:
  explicit Turn(std::int64_t number) : group_(group_numbered(number)), lock_(group_->turn()) {}
  Group& operator*() const { return *group_; }
  Group* operator->() const { return group_.get(); }

 private:
  std::shared_ptr<Group> group_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace opdock::mpi
