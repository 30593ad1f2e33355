#include "generators.hpp"

#include <nanobind/stl/string.h>

#include <cstdint>

#include "numbers.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;

/// As in PyTorch, a negative number stands for itself plus 2^64.
std::uint64_t to_word(nb::handle object, const char* name) {
  if (PyIndex_Check(object.ptr()) == 0) fail<TypeError>("'", name, "' must be an int, got ", name_of_type(object));
  const nb::object integer = checked(PyNumber_Index(object.ptr()));
  std::int64_t if_signed = 0;
  std::uint64_t word = 0;
  if (nb::try_cast(integer, if_signed)) return static_cast<std::uint64_t>(if_signed);
  if (!nb::try_cast(integer, word)) fail<ValueError>("'", name, "' must be in [-2^63, 2^64)");
  return word;
}

bool is_list(nb::handle object) { return is_list_or_tuple(object); }

nb::tuple to_tuple(RandomState state) { return nb::make_tuple(state.seed, state.offset); }

void construct(Generator* self, nb::handle seed, nb::handle offset) {
  const RandomState state{{.seed = to_word(seed, "seed"), .offset = to_word(offset, "offset")}};
  (new (self) Generator)->set_state(state);
}

void set_state(const Generator& self, nb::handle seed, nb::handle offset) {
  if (is_list(seed) && offset.is_none()) {
    self.set_state(to_random_state(seed));
  } else {
    self.set_state(to_word(seed, "seed"), offset.is_none() ? 0 : to_word(offset, "offset"));
  }
}

nb::handle seed_by_hand(nb::pointer_and_handle<Generator> self, nb::handle seed) {
  self.p->manual_seed(to_word(seed, "seed"));
  return self.h;
}

nb::tuple take_steps(const Generator& self, nb::handle count) {
  const std::uint64_t steps = to_word(count, "n");
  if (count < nb::int_(0)) fail<ValueError>("'n' cannot be negative");
  return to_tuple(self.step(steps));
}

void define_generator_type(nb::module_& module) {
  nb::class_<Generator>(module, "Generator", nb::is_final(),
                        "A seed and an offset, which each random op moves on by one step. It serves every device.")
      .def("__init__", construct, "seed"_a = 0, "offset"_a = 0)
      .def("step", take_steps, "n"_a = 1, "Returns (seed, offset), and then adds `n` to the offset.")
      .def("manual_seed", seed_by_hand, "seed"_a, "Sets the seed, zeroes the offset, and returns the generator.")
      .def("seed", &Generator::seed, "Starts afresh from a seed that the system draws, and returns that.")
      .def("initial_seed", &Generator::initial_seed, "The seed.")
      .def(
          "get_state", [](const Generator& self) { return to_tuple(self.get_state()); }, "(seed, offset).")
      .def("set_state", set_state, "seed"_a, "offset"_a = nb::none(),
           "Sets a seed and an offset, which is 0 unless given; or the pair from `get_state`.")
      .def("__reduce__",
           [](const Generator& self) { return nb::make_tuple(nb::type<Generator>(), to_tuple(self.get_state())); })
      .def("__repr__",
           [](const Generator& self) {
             const RandomState state = self.get_state();
             return to_text("<opdock.Generator at seed ", state.seed, ", offset ", state.offset, ">");
           })
      .attr("__module__") = "opdock";
}

}  // namespace

RandomState to_random_state(nb::handle pair) {
  if (!is_list(pair) || items_of(pair.ptr()).size() != 2) {
    fail<TypeError>("a generator's state is a pair of a seed and an offset, got ", name_of_type(pair),
                    is_list(pair) ? to_text(" of ", items_of(pair.ptr()).size()) : "");
  }
  // Reading one can run Python code, which can change a list.
  const nb::object seed = nb::borrow(items_of(pair.ptr())[0]);
  const nb::object offset = nb::borrow(items_of(pair.ptr())[1]);
  return {{.seed = to_word(seed, "seed"), .offset = to_word(offset, "offset")}};
}

void define_generators(nb::module_& module) {
  define_generator_type(module);
  const nb::handle usual = default_generator_object = nb::cast(default_generator()).release().ptr();
  module.attr("default_generator") = usual;
  module.attr("manual_seed") = usual.attr("manual_seed");
  module.attr("seed") = usual.attr("seed");
  module.attr("initial_seed") = usual.attr("initial_seed");
  module.attr("get_rng_state") = usual.attr("get_state");
  module.attr("set_rng_state") = usual.attr("set_state");
}

}  // namespace opdock::python
