#include "random/generator.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <opdock/generator.hpp>
#include <system_error>

#include "support/messages.hpp"

namespace opdock::core {
namespace {

/// Replaces `state` with `change` of it in one go, and gives what it was. std::atomic would need libatomic for this.
template <class Change>
#ifdef __x86_64__
[[gnu::target("cx16")]]
#endif
__uint128_t update(__uint128_t& state, Change change) {
  // Only a guess, so its halves need not be of one moment.
  using Half [[gnu::may_alias]] = std::uint64_t;
  const auto* halves = reinterpret_cast<const Half*>(&state);
  __uint128_t seen =
      __uint128_t{__atomic_load_n(halves + 1, __ATOMIC_RELAXED)} << 64 | __atomic_load_n(halves, __ATOMIC_RELAXED);
  while (true) {
    const __uint128_t found = __sync_val_compare_and_swap(&state, seen, change(seen));
    if (found == seen) return found;
    seen = found;
  }
}

constinit OpdockGenerator the_default;

void seed_the_default() noexcept {
  if (guard([] { the_default.seed_from_system(); }) != OPDOCK_OK) guard([] { warn(error_message()); });
}

/// A seed that nobody chose must not give a forked child the numbers of its parent. One that was chosen is kept.
[[gnu::constructor]] void start_the_default() {
  seed_the_default();
  pthread_atfork(nullptr, nullptr, [] {
    if (the_default.is_seeded_by_system) seed_the_default();
  });
}

}  // namespace

OpdockGenerator* default_generator() { return &the_default; }

OpdockValue take_step(const OpdockValue& argument) {
  if (argument.kind == OPDOCK_VALUE_RANDOM_STATE) return argument;
  OpdockGenerator& generator = argument.kind == OPDOCK_VALUE_GENERATOR ? *argument.as.generator : the_default;
  return Randomness(RandomState{generator.step(1)});
}

}  // namespace opdock::core

OpdockRandomState OpdockGenerator::step(std::uint64_t count) {
  const __uint128_t before =
      opdock::core::update(state, [count](__uint128_t old) { return old + (__uint128_t{count} << 64); });
  return {.seed = static_cast<std::uint64_t>(before), .offset = static_cast<std::uint64_t>(before >> 64)};
}

void OpdockGenerator::set(OpdockRandomState chosen) {
  opdock::core::update(state, [chosen](__uint128_t) { return __uint128_t{chosen.offset} << 64 | chosen.seed; });
  is_seeded_by_system = false;
}

std::uint64_t OpdockGenerator::seed_from_system() {
  std::uint64_t seed = 0;
  if (::getentropy(&seed, sizeof seed) != 0) {
    throw std::system_error(errno, std::generic_category(), "the system gives no random seed");
  }
  set({.seed = seed, .offset = 0});
  is_seeded_by_system = true;
  return seed;
}
