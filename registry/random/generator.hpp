// Generators: a seed and an offset that change together, with no lock, so that a forked child can go on with any.
#pragma once

#include <opdock/types.h>

#include <atomic>
#include <cstdint>

struct OpdockGenerator {
  /// Gives the state, and then adds `count` to its offset.
  OpdockRandomState step(std::uint64_t count);
  void set(OpdockRandomState chosen);
  /// Sets, and gives, a seed from the system.
  std::uint64_t seed_from_system();

  alignas(16) __uint128_t state = 0;  ///< the offset above the seed
  std::atomic<bool> is_seeded_by_system{false};
  std::atomic<std::int64_t> references{1};
};

namespace opdock::core {

OpdockGenerator* default_generator();

/// The state with which a call draws, for its checked `Generator` argument. Every step that an op takes is taken here.
OpdockValue take_step(const OpdockValue& argument);

}  // namespace opdock::core
