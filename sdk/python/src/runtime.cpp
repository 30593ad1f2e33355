#include "runtime.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <array>
#include <filesystem>
#include <opdock/accelerators.hpp>
#include <opdock/files.hpp>
#include <opdock/runtime.hpp>
#include <string>

#include "dtypes.hpp"
#include "gil.hpp"
#include "nested.hpp"
#include "numbers.hpp"
#include "op_object.hpp"
#include "results.hpp"
#include "sparse.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;
using Path = std::filesystem::path;

nb::list list_plugins(nb::handle record, bool load) {
  constexpr std::array kStates{"found", "loaded", "refused", "unloaded", "unavailable"};
  nb::list rows;
  for (const PluginInfo& plugin : plugins(load)) {
    rows.append(
        record(nb::make_tuple(decode(plugin.name), decode(plugin.version), kStates.at(static_cast<int>(plugin.state)),
                              Path(plugin.path), decode(plugin.reason), plugin.op_count, plugin.kernel_count)));
  }
  issue_warnings();
  return rows;
}

nb::list list_candidates(nb::handle record, const std::vector<CandidateInfo>& candidates) {
  constexpr std::array kRoutes{"kernel", "widened", "decomposed", "composite", "fallback"};
  nb::list rows;
  for (const CandidateInfo& candidate : candidates) {
    rows.append(record(nb::make_tuple(decode(candidate.op), kRoutes.at(static_cast<int>(candidate.route)),
                                      decode(candidate.plugin), decode(candidate.variant), candidate.priority,
                                      dtype_object(candidate.dtype), candidate.rank, decode(candidate.reason))));
  }
  issue_warnings();
  return rows;
}

void refresh_functions() {
  outdate_functions();
  nb::module_::import_("opdock._namespaces").attr("refresh")();
}

void define_plugin_functions(nb::module_& module) {
  constexpr std::array kPluginFields{"name", "version", "state", "path", "reason", "op_count", "kernel_count"};
  constexpr std::array kCandidateFields{"op", "route", "plugin", "variant", "priority", "dtype", "rank", "reason"};
  const nb::handle plugin = make_named_tuple_type("opdock.PluginInfo", kPluginFields);
  const nb::handle candidate = make_named_tuple_type("opdock.Candidate", kCandidateFields);
  module.attr("PluginInfo") = plugin;
  module.attr("Candidate") = candidate;

  module.def(
      "load_plugin",
      [](const Path& path) {
        load_plugin(path.string());
        refresh_functions();
      },
      "path"_a,
      "Loads a plugin, whole or not at all. Its ops appear in `opdock.ops`. A rebuilt file replaces its old build.");
  module.def(
      "unload_plugin",
      [](nb::handle name) {
        if (!PyUnicode_Check(name.ptr())) fail<TypeError>("'name' must be a str, got ", name_of_type(name));
        without_gil([text = to_c_string(name)] { unload_plugin(text); });
        refresh_functions();
      },
      "name"_a, "Withdraws a plugin's ops, kernels and devices, and restores the kernels that it overrode.");
  module.def(
      "discover_plugins",
      [](const Path& path) {
        discover_plugins(path.string());
        issue_warnings();
      },
      "path"_a, "Adds a plugin, or a folder of them. Each is loaded when it is first needed.");
  module.def(
      "plugins", [plugin](bool load) { return list_plugins(plugin, load); }, "load"_a = false,
      "Every plugin that was found, loaded or refused. With `load`, those that are only found are loaded first.");
  module.def(
      "explain",
      [candidate](nb::handle op, nb::handle device, nb::handle dtype, nb::handle layout) {
        const std::optional<TensorLayout> wanted = layout.is_none() ? std::nullopt : std::optional(to_layout(layout));
        const std::string name = wanted ? overload_for(to_op_name(op), *wanted) : to_op_name(op);
        return list_candidates(candidate, explain(name, to_device(device), to_dtype(dtype), wanted));
      },
      "op"_a, "device"_a = "cpu", "dtype"_a = "float32", "layout"_a = nb::none(),
      "The ways to serve `op`, a function or its name, in the order tried; then those never tried, of rank -1.");
}

void define_thread_functions(nb::module_& module) {
  module.def(
      "set_num_threads", [](std::int32_t count) { check(opdock_api->set_num_threads(count)); }, "count"_a,
      "Sets how many threads an op on the CPU may use.");
  module.def("get_num_threads", opdock_api->num_threads, "How many threads an op on the CPU may use.");
}

nb::object load(const Path& path, const std::optional<std::string>& name) {
  NamedTensors tensors;
  {
    const ReleasedGil released;
    tensors = name ? NamedTensors{{"", load_tensor(path, *name)}} : load_tensors(path);
  }
  const bool is_lone = name || (path.extension() != ".safetensors" && tensors.size() == 1 && tensors.contains(""));
  return is_lone ? wrap(tensors.at("")) : nb::cast(tensors);
}

void save(nb::handle data, const Path& path) {
  if (!nb::isinstance(data, nb::module_::import_("collections.abc").attr("Mapping"))) {
    const Tensor tensor = as_tensor(data, std::nullopt);
    const ReleasedGil released;
    save_tensor(path, tensor);
    return;
  }
  NamedTensors tensors;
  for (const nb::handle name : data) {
    if (!PyUnicode_Check(name.ptr())) fail<TypeError>("a tensor's name must be a str, got ", name_of_type(name));
    tensors.emplace(to_c_string(name), as_tensor(data[name], std::nullopt));
  }
  const ReleasedGil released;
  save_tensors(path, tensors);
}

}  // namespace

void define_runtime(nb::module_& module) {
  module.attr("version") = opdock_api->version;
  define_plugin_functions(module);
  define_thread_functions(module);
  module.def("load", load, "path"_a, "name"_a = nb::none(),
             "The tensor of a .npy file. Of a .safetensors file, the tensor `name`, or else a dict of them all.");
  module.def("save", save, "data"_a, "path"_a,
             "Writes a tensor, or a mapping from names to tensors, in the format that `path` ends in.");
}

}  // namespace opdock::python
