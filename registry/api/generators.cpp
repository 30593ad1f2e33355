#include <memory>

#include "api/entries.hpp"
#include "hooks/capture.hpp"
#include "random/generator.hpp"

namespace opdock::core::api {

OpdockStatus create_generator(OpdockGenerator** out) {
  return guard([&] {
    required(out, "out");
    auto made = std::make_unique<OpdockGenerator>();
    if (capturing != nullptr) note_new_generator(made.get());
    *out = made.release();
  });
}

void generator_retain(OpdockGenerator* generator) { ++generator->references; }

void generator_release(OpdockGenerator* generator) {
  if (generator != nullptr && generator != default_generator() && --generator->references == 0) delete generator;
}

OpdockStatus step_generator(OpdockGenerator* generator, std::uint64_t steps, OpdockRandomState* out) {
  return guard([&] {
    required(out, "out");
    if (is_left_to_replay(required(generator, "generator"))) {
      fail<ValueError>("a generator's state cannot be read during a capture: it is not known before a replay");
    }
    *out = generator->step(steps);
  });
}

OpdockStatus set_generator_state(OpdockGenerator* generator, OpdockRandomState state) {
  return guard([&] {
    is_left_to_replay(required(generator, "generator")) ? record_seed(generator, state) : generator->set(state);
  });
}

OpdockStatus seed_generator(OpdockGenerator* generator, std::uint64_t* out) {
  return guard([&] {
    required(out, "out");
    if (capturing != nullptr) fail<ValueError>("a generator cannot be seeded by the system during a capture");
    *out = required(generator, "generator")->seed_from_system();
  });
}

}  // namespace opdock::core::api
