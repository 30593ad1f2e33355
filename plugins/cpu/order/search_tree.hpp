// A static B+ tree over sorted keys. A node is a cache line, which a search compares all at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "order/keys.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class Key>
class SearchTree {
 public:
  explicit SearchTree(std::int64_t length) {
    for (std::int64_t count = length; depth_ == 0 || count > 0; count /= kNode, ++depth_) {
      counts_[depth_] = count;
      starts_[depth_ + 1] = starts_[depth_] + (count / kNode + 1) * kNode;
    }
    keys_.grow(starts_[depth_], 0);
  }

  /// Where the sorted keys go, with slack.
  Key* leaves() const { return keys_.data(); }

  /// Each level takes the last key of each full node below it, and fills its own last node with keys that none exceeds.
  void build() const {
    for (int level = 0; level < depth_; ++level) {
      Key* const keys = &keys_[starts_[level]];
      for (std::int64_t node = 0; level > 0 && node < counts_[level]; ++node) {
        keys[node] = keys_[starts_[level - 1] + node * kNode + kNode - 1];
      }
      std::fill_n(keys + counts_[level], kNode, std::numeric_limits<Key>::max());
    }
  }

  /// For each of `sought`, how many keys are less. Whatever the order of the keys, it is at most their number.
  void count_less(const Key* sought, std::int64_t count, std::int64_t* places) const {
    // All go down a level together, so that their waits for memory overlap.
    std::fill_n(places, count, 0);
    for (int level = depth_ - 1; level > 0; --level) {
      const Key* const below = &keys_[starts_[level - 1]];
      descend(level, sought, count, places, [=](std::int64_t node) { __builtin_prefetch(below + node * kNode); });
    }
    descend(0, sought, count, places, [](std::int64_t /*place*/) {});
  }

 private:
  static constexpr std::int64_t kNode = kCacheLineBytes / sizeof(Key);
  static constexpr int kMostLevels = 22;

  template <class Reach>
  OPDOCK_LANEWISE void descend(int level, const Key* sought, std::int64_t count, std::int64_t* places,
                               Reach reach) const {
    const Key* const keys = &keys_[starts_[level]];
    for (std::int64_t index = 0; index < count; ++index) {
      const Vec<Key> key = sought[index];
      const std::int64_t first = places[index] * kNode;
      std::int64_t place = first;
#pragma GCC unroll 4
      for (std::int64_t lane = 0; lane < kNode; lane += Vec<Key>::kLanes) {
        place += hn::CountTrue(TagOf<Key>(), (load(keys + first + lane) < key).raw);
      }
      reach(places[index] = place);
    }
  }

  Buffer<Key> keys_;
  int depth_ = 0;
  std::array<std::int64_t, kMostLevels> counts_;
  std::array<std::int64_t, kMostLevels + 1> starts_{};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
