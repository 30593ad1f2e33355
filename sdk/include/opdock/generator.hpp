// Generators of random numbers, and the argument through which ops take them. See docs/random.md.
#pragma once

#include <cstdint>
#include <opdock/value.hpp>
#include <optional>
#include <utility>

namespace opdock {

/// A seed and an offset, of which a random op's values are a pure function.
struct RandomState : OpdockRandomState {
  friend bool operator==(const RandomState& a, const RandomState& b) {
    return a.seed == b.seed && a.offset == b.offset;
  }
};

/// A counted reference to a RandomState that each random op moves on by one step. Any thread may use it.
class Generator {
 public:
  explicit Generator(std::uint64_t first_seed = 0) {
    check(opdock_api->create_generator(&handle_));
    manual_seed(first_seed);
  }
  Generator(const Generator& other) : Generator(other.handle_, Shared{}) {}
  Generator& operator=(Generator other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Generator() { opdock_api->generator_release(handle_); }

  /// A further reference to one from the C API.
  static Generator share(OpdockGenerator* handle) { return {handle, Shared{}}; }
  OpdockGenerator* handle() const { return handle_; }

  /// Gives the state, and then adds `count` to its offset.
  RandomState step(std::uint64_t count = 1) const {
    RandomState state{};
    check(opdock_api->step_generator(handle_, count, &state));
    return state;
  }
  RandomState get_state() const { return step(0); }
  std::uint64_t initial_seed() const { return get_state().seed; }

  void set_state(RandomState state) const { check(opdock_api->set_generator_state(handle_, state)); }
  void set_state(std::uint64_t new_seed, std::uint64_t offset = 0) const { set_state(RandomState{{new_seed, offset}}); }
  void manual_seed(std::uint64_t new_seed) const { set_state(new_seed); }
  /// Starts afresh from a seed that the system draws, and gives that.
  std::uint64_t seed() const {
    std::uint64_t drawn = 0;
    check(opdock_api->seed_generator(handle_, &drawn));
    return drawn;
  }

 private:
  struct Shared {};
  Generator(OpdockGenerator* handle, Shared /*tag*/) : handle_(handle) { opdock_api->generator_retain(handle_); }

  OpdockGenerator* handle_ = nullptr;
};

/// The one that serves calls that name none. The functions below are its methods.
inline Generator default_generator() { return Generator::share(opdock_api->default_generator()); }
inline void manual_seed(std::uint64_t new_seed) { default_generator().manual_seed(new_seed); }
inline std::uint64_t seed() { return default_generator().seed(); }
inline std::uint64_t initial_seed() { return default_generator().initial_seed(); }
inline RandomState get_rng_state() { return default_generator().get_state(); }
inline void set_rng_state(RandomState state) { default_generator().set_state(state); }

/// A `Generator?` argument: a generator, None for the default one, or a state, with which no generator moves.
struct Randomness : Value {
  Randomness(std::nullopt_t none = std::nullopt) : Value(none) {}
  Randomness(const Generator& generator) {
    kind = OPDOCK_VALUE_GENERATOR;
    as.generator = generator.handle();
  }
  Randomness(RandomState state) {
    kind = OPDOCK_VALUE_RANDOM_STATE;
    as.random_state = state;
  }

  /// For a kernel or a decomposition.
  RandomState state() const {
    if (kind != OPDOCK_VALUE_RANDOM_STATE) {
      fail<PluginError>("only kernels and decompositions get a generator's state; a composite passes the generator on");
    }
    return {as.random_state};
  }
};

}  // namespace opdock
