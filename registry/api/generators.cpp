#include "api/entries.hpp"
#include "random/generator.hpp"

namespace opdock::core::api {

OpdockStatus create_generator(OpdockGenerator** out) {
  return guard([&] {
    required(out, "out");
    *out = new OpdockGenerator;
  });
}

void generator_retain(OpdockGenerator* generator) { ++generator->references; }

void generator_release(OpdockGenerator* generator) {
  if (generator != nullptr && generator != default_generator() && --generator->references == 0) delete generator;
}

OpdockStatus step_generator(OpdockGenerator* generator, std::uint64_t steps, OpdockRandomState* out) {
  return guard([&] {
    required(out, "out");
    *out = required(generator, "generator")->step(steps);
  });
}

OpdockStatus set_generator_state(OpdockGenerator* generator, OpdockRandomState state) {
  return guard([&] { required(generator, "generator")->set(state); });
}

OpdockStatus seed_generator(OpdockGenerator* generator, std::uint64_t* out) {
  return guard([&] {
    required(out, "out");
    *out = required(generator, "generator")->seed_from_system();
  });
}

}  // namespace opdock::core::api
