// The extension module, and its functions that are no ops.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <array>
#include <opdock/parallel.hpp>
#include <opdock/runtime.hpp>

#include "attributes.hpp"
#include "dtypes.hpp"
#include "exporting.hpp"
#include "importing.hpp"
#include "indexing.hpp"
#include "nested.hpp"
#include "op_object.hpp"
#include "operators.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;

template <class T>
std::optional<T> unless_none(nb::handle object, T (*convert)(nb::handle)) {
  return object.is_none() ? std::nullopt : std::optional(convert(object));
}

void define_tensor(nb::module_& module) {
  std::vector<PyType_Slot> slots;
  add_attribute_slots(slots);
  add_indexing_slots(slots);
  add_operator_slots(slots);
  define_tensor_type(module, std::move(slots));
  define_plain_methods(module);
  define_export_methods();

  module.def(
      "tensor",
      [](nb::handle data, nb::handle dtype, nb::handle device) {
        return make_tensor(data, unless_none(dtype, to_dtype), unless_none(device, to_device));
      },
      "data"_a.none(), "dtype"_a = nb::none(), "device"_a = nb::none(),
      "A new tensor with a copy of `data`: a number, an array, or nested sequences of those.");
  module.def(
      "from_dlpack",
      [](nb::handle source) {
        if (is_tensor(source)) return tensor_of(source);
        Tensor shared = PyCapsule_CheckExact(source.ptr()) ? import_capsule(source) : import_array(source);
        if (!shared.defined())
          fail<TypeError>("from_dlpack: expected an array or a capsule, got ", name_of_type(source));
        return shared;
      },
      "source"_a.none(), "A tensor that shares the memory of an array or a DLPack capsule.");
}

nb::list list_plugins(bool load) {
  constexpr std::array kStates{"found", "loaded", "refused"};
  nb::list rows;
  for (const PluginInfo& plugin : plugins(load)) {
    rows.append(nb::make_tuple(decode(plugin.name), decode(plugin.version), kStates.at(static_cast<int>(plugin.state)),
                               std::filesystem::path(plugin.path), decode(plugin.reason), plugin.op_count,
                               plugin.kernel_count));
  }
  issue_warnings();
  return rows;
}

nb::list list_candidates(const std::string& op, nb::handle device, nb::handle dtype) {
  constexpr std::array kRoutes{"kernel", "widened", "decomposed", "composite"};
  nb::list rows;
  for (const CandidateInfo& candidate : explain(op, to_device(device), to_dtype(dtype))) {
    rows.append(nb::make_tuple(decode(candidate.op), kRoutes.at(static_cast<int>(candidate.route)),
                               decode(candidate.plugin), decode(candidate.variant), candidate.priority,
                               dtype_object(candidate.dtype), candidate.rank, decode(candidate.reason)));
  }
  issue_warnings();
  return rows;
}

void define_runtime(nb::module_& module) {
  module.attr("version") = opdock_api->version;
  module.def("load_plugin", [](const std::filesystem::path& path) {
    load_plugin(path.string());
    issue_warnings();
  });
  module.def("list_plugins", list_plugins);
  module.def("list_candidates", list_candidates);
  module.def(
      "set_num_threads", [](std::int32_t count) { check(opdock_api->set_num_threads(count)); }, "count"_a,
      "Sets how many threads an op on the CPU may use.");
  module.def("get_num_threads", [] { return opdock_api->num_threads(); }, "How many threads an op on the CPU may use.");
  module.def(
      "set_cache_limit",
      [](std::int64_t bytes) {
        if (bytes < 0) fail<ValueError>("the cache limit cannot be negative, got ", bytes);
        opdock_api->set_cache_limit(bytes);
      },
      "bytes"_a, "Sets how many bytes of freed large buffers are kept for reuse, and frees any beyond that.");
  module.def(
      "cached_bytes", [] { return opdock_api->cached_bytes(); }, "How many bytes of freed buffers are kept now.");
}

}  // namespace
}  // namespace opdock::python

NB_MODULE(_core, module) {
  using namespace opdock::python;
  // The dtypes and the types are meant to last as long as the process.
  nb::set_leak_warnings(false);
  route_errors_and_warnings();
  define_dtypes_and_devices(module);
  define_tensor(module);
  define_ops(module);
  define_runtime(module);
}
