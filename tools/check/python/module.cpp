// The cases and the judge for Python. Tensors cross through DLPack, so this needs nothing of the `opdock` package.
#include <dlpack/dlpack.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <opdock/families/channels_last.hpp>
#include <opdock/runtime.hpp>

#include "cases/case.hpp"
#include "cases/describe.hpp"
#include "cases/elements.hpp"
#include "cases/fill.hpp"
#include "cases/judge.hpp"
#include "cases/sparse.hpp"

namespace nb = nanobind;

namespace opdock::cases {
namespace {

constexpr const char* kCapsuleName = "dltensor_versioned";

nb::object to_capsule(const Tensor& tensor, const nb::kwargs& /*options*/) {
  DLManagedTensorVersioned* managed = nullptr;
  check(opdock_api->to_dlpack(tensor.handle(), &managed));
  return nb::steal(PyCapsule_New(managed, kCapsuleName, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kCapsuleName) == 0) return;
    auto* unused = static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule, kCapsuleName));
    unused->deleter(unused);
  }));
}

/// None gives no tensor.
Tensor from_object(nb::handle object) {
  if (object.is_none()) return {};
  const nb::object capsule =
      object.attr("__dlpack__")(nb::arg("max_version") = nb::make_tuple(1, 0), nb::arg("copy") = false);
  auto* managed = static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  if (managed == nullptr) throw nb::python_error();
  OpdockTensor* handle = nullptr;
  check(opdock_api->from_dlpack(managed, &handle));
  PyCapsule_SetName(capsule.ptr(), "used_dltensor_versioned");
  return Tensor::adopt(handle);
}

nb::object to_python(const Scalar& number) {
  switch (number.category()) {
    case Category::boolean: return nb::bool_(number.to<bool>());
    case Category::integer: return nb::int_(number.to<std::int64_t>());
    case Category::floating: return nb::float_(number.to<double>());
    default: return nb::steal(PyComplex_FromDoubles(number.as.parts[0], number.as.parts[1]));
  }
}

/// By name, without those that are omitted.
nb::dict to_python(const Subject& subject, const Arguments& arguments) {
  nb::dict named;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    auto slot = named[subject.args[position].name];
    std::visit(Overloaded{[](Omitted) {}, [&](None) { slot = nb::none(); },
                          [&](const Scalar& number) { slot = to_python(number); },
                          [&](DType dtype) { slot = nb::cast(to_text(dtype)); },
                          [&](const auto& other) { slot = nb::cast(other, nb::rv_policy::copy); }},
               arguments[position]);
  }
  return named;
}

/// The timed samples at one scale, with their tensors on `meta`, except for those whose values the sample constrains.
/// Those that it names as `channels_last` have such strides. Sparse ops have none: they have a benchmark of their own.
nb::list timed_calls(const Subject& subject, const std::string& dtype, std::int64_t elements, std::int64_t work,
                     std::uint64_t seed) {
  nb::list calls;
  if (std::ranges::any_of(subject.args, is_sparse) || is_sparse(*subject.def->results)) return calls;
  Random random(seed, to_text(subject.def->name, " ", elements));
  for (const Sample& sample : subject.samples) {
    if (!sample.timed) continue;
    const Symbols symbols = sample.draw_symbols({.elements = elements, .work = work, .skew = 0.15}, random);
    Arguments arguments;
    for (const Pattern& pattern : sample.arguments) {
      arguments.push_back(instantiate(pattern, symbols, parse_dtype(dtype).value()));
    }
    std::vector<std::size_t> met(arguments.size());
    for_each_tensor(arguments, [&](Tensor& tensor, std::size_t position) {
      Filling filling;
      filling.follow(*sample.tensor_at(position, met[position]++), symbols);
      if (filling.is_constrained()) tensor = Tensor::allocate(tensor.shape(), tensor.dtype());
      if (std::ranges::count(sample.channels_last, position) > 0) {
        tensor = tensor.as_strided(tensor.shape(), channels_last_strides(tensor.shape()));
      }
      if (filling.is_constrained()) fill(tensor, filling, random);
    });
    calls.append(to_python(subject, arguments));
  }
  return calls;
}

nb::tuple to_tuple(IntSpan values) { return nb::tuple(nb::cast(std::vector(values.begin(), values.end()))); }

void bind_array(nb::module_& module) {
  nb::class_<Tensor>(module, "Array")
      .def_static("of", from_object)
      .def_prop_ro("shape", [](const Tensor& tensor) { return to_tuple(tensor.shape()); })
      .def_prop_ro("strides", [](const Tensor& tensor) { return to_tuple(tensor.strides()); })
      .def_prop_ro("dtype", [](const Tensor& tensor) { return to_text(tensor.dtype()); })
      .def_prop_ro("address", [](const Tensor& tensor) { return reinterpret_cast<std::intptr_t>(tensor.raw_data()); })
      .def_prop_ro("layout", [](const Tensor& tensor) { return to_text(tensor.layout()); })
      .def_prop_ro("parts", parts_of)
      .def("dense_copy", dense_copy)
      .def("__dlpack__", to_capsule)
      .def("__dlpack_device__", [](const Tensor&) { return nb::make_tuple(static_cast<int>(kDLCPU), 0); });
}

void bind_subject(nb::module_& module) {
  nb::class_<Subject>(module, "Subject")
      .def("__init__", [](Subject* self, const char* name) { new (self) Subject(Op(name).handle()); })
      .def_prop_ro("flags", [](const Subject& subject) { return subject.def->flags; })
      .def_prop_ro("is_exact", [](const Subject& subject) { return subject.bound.is_exact(); })
      .def_prop_ro("has_terms", [](const Subject& subject) { return subject.bound.terms; })
      .def_ro("valid_samples", &Subject::valid_samples)
      .def("timed_calls", timed_calls)
      .def("recipes", [](const Subject& subject, std::uint64_t seed) { return list_recipes(subject, seed); });
  const auto op_names = [](bool with_collectives) {
    std::vector<std::string> names;
    for (const OpdockOp* op : list_ops()) {
      const OpdockOpDef& def = *opdock_api->op_def(op);
      if (with_collectives || (def.flags & OPDOCK_OP_COLLECTIVE) == 0) names.emplace_back(def.name);
    }
    return names;
  };
  module.def("op_names", op_names, nb::arg("with_collectives") = false);
}

void bind_case(nb::module_& module) {
  nb::class_<Recipe>(module, "Recipe").def_ro("name", &Recipe::name).def_ro("sample", &Recipe::sample);
  nb::class_<Case>(module, "Case")
      .def(nb::init<const Subject&, const Recipe&>(), nb::keep_alive<1, 2>())
      .def_prop_ro("arguments", [](const Case& self) { return to_python(*self.subject, self.arguments); })
      .def_prop_ro("originals", [](const Case& self) { return to_python(*self.subject, self.originals); })
      .def_ro("outs", &Case::outs)
      .def_ro("error", &Case::error)
      .def("find_stray_write", &Case::find_stray_write)
      .def("find_lost_layout", &Case::find_lost_layout)
      .def("__str__", [](const Case& self) { return describe(self); })
      .def(
          "judge",
          [](const Case& self, nb::handle actual, nb::handle values, const std::string& dtype, nb::handle terms,
             nb::handle peer, nb::handle excused) {
            return judge(self, from_object(actual),
                         {from_object(values), parse_dtype(dtype).value(), from_object(terms), from_object(peer),
                          from_object(excused)});
          },
          nb::arg("actual"), nb::arg("values"), nb::arg("dtype"), nb::arg("terms") = nb::none(),
          nb::arg("peer") = nb::none(), nb::arg("excused") = nb::none());
}

}  // namespace
}  // namespace opdock::cases

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind declares it so
  opdock::cases::bind_array(module);
  opdock::cases::bind_subject(module);
  opdock::cases::bind_case(module);
}
