#include "accelerators.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <opdock/accelerators.hpp>
#include <string_view>
#include <vector>

#include "dtypes.hpp"
#include "gil.hpp"
#include "results.hpp"
#include "streams.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;

void allow_fallback(std::string_view allowed) {
  constexpr std::array<std::string_view, 3> kNames{"any", "copies", "none"};  // by Fallback
  const auto* const name = std::ranges::find(kNames, allowed);
  if (name == kNames.end()) fail<ValueError>("'allowed' must be 'any', 'copies' or 'none', got '", allowed, "'");
  set_fallback(static_cast<Fallback>(name - kNames.begin()));
}

void define_fallback_functions(nb::module_& module) {
  constexpr std::array kFields{"op", "device", "dtype", "calls", "seconds"};
  const nb::handle record = make_named_tuple_type("opdock.FallbackInfo", kFields);
  module.attr("FallbackInfo") = record;
  module.def("set_fallback", allow_fallback, "allowed"_a,
             "Which calls on a device may fall back to the CPU: 'any', only 'copies', or 'none', the strict mode.");
  module.def(
      "fallbacks",
      [record](bool reset) {
        nb::list rows;
        for (const auto& [op, device, dtype, calls, seconds] : fallbacks(reset)) {
          rows.append(record(nb::make_tuple(decode(op), decode(device), dtype_object(dtype), calls, seconds)));
        }
        return rows;
      },
      "reset"_a = false, "The calls that fell back to the CPU, costliest first. `reset` starts the count afresh.");
}

void define_device_functions(nb::module_& module) {
  constexpr std::array kFields{"used_bytes", "cached_bytes", "allocations"};
  const nb::handle record = make_named_tuple_type("opdock.MemoryInfo", kFields);
  module.attr("MemoryInfo") = record;
  module.def(
      "memory_info",
      [record](nb::handle device) {
        const OpdockMemoryInfo info = without_gil([asked = to_device(device)] { return memory_info(asked); });
        return record(nb::make_tuple(info.used_bytes, info.cached_bytes, info.allocations));
      },
      "device"_a, "What opdock holds of a device's memory.");
  module.def(
      "devices",
      [] {
        nb::list list;
        for (const Device device : devices()) list.append(device_object(device));
        issue_warnings();
        return list;
      },
      "Every device but `cpu` and `meta`.");
  module.def(
      "synchronize", [](nb::handle device) { without_gil([asked = to_device(device)] { synchronize(asked); }); },
      "device"_a, "Waits for the work on all streams of `device`, and raises the first error that it met.");
}

void define_transfer_functions(nb::module_& module) {
  module.def(
      "empty_pinned",
      [](const std::vector<std::int64_t>& size, nb::handle dtype, nb::handle device) {
        return without_gil(
            [&, type = to_dtype(dtype), user = to_device(device)] { return empty_pinned(size, type, user); });
      },
      "size"_a, "dtype"_a, "device"_a, "A CPU tensor, its elements not set, in memory that `device` copies fastest.");
  module.def(
      "copy_async",
      [](const Tensor& target, const Tensor& source) {
        without_gil([&] { copy_async(target, source); });
        issue_warnings();
      },
      "target"_a, "source"_a,
      "As `copy_`, but a plain transfer is not waited for: leave the CPU tensor alone until the stream has done it.");
}

}  // namespace

void define_accelerators(nb::module_& module) {
  define_streams(module);
  define_fallback_functions(module);
  define_device_functions(module);
  define_transfer_functions(module);
}

}  // namespace opdock::python
