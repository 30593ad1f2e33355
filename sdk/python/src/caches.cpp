#include "caches.hpp"

#include <nanobind/stl/optional.h>

#include <array>
#include <opdock/caches.hpp>
#include <optional>
#include <string>

#include "dtypes.hpp"
#include "gil.hpp"
#include "numbers.hpp"
#include "results.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;

/// Of a cache, or of a device, which stands for its freed buffers.
std::string cache_name(nb::handle cache) {
  return PyUnicode_Check(cache.ptr()) ? std::string(to_c_string(cache)) : to_text(to_device(cache));
}

nb::list list_caches(nb::handle record, bool load) {
  nb::list rows;
  for (const auto& [name, unit, size, limit] : without_gil([load] { return caches(load); })) {
    const auto limit_if_any = limit != OPDOCK_CACHE_UNLIMITED ? std::optional(limit) : std::nullopt;
    rows.append(record(nb::make_tuple(decode(name), decode(unit), size, limit_if_any)));
  }
  issue_warnings();
  return rows;
}

}  // namespace

void define_caches(nb::module_& module) {
  constexpr std::array kFields{"name", "unit", "size", "limit"};
  const nb::handle record = make_named_tuple_type("opdock.CacheInfo", kFields);
  module.attr("CacheInfo") = record;
  module.def(
      "caches", [record](bool load) { return list_caches(record, load); }, "load"_a = false,
      "The caches of the core and of the loaded plugins. With `load`, plugins that are only found are loaded first.");
  module.def(
      "set_cache_limit",
      [](std::optional<std::int64_t> limit, nb::handle cache) {
        const std::string name = cache_name(cache);
        without_gil([&] { set_cache_limit(name, limit.value_or(OPDOCK_CACHE_UNLIMITED)); });
        issue_warnings();
      },
      "limit"_a.none(), "cache"_a = "cpu",
      "Sets how much a cache may hold, and frees what is beyond that. A device stands for its freed buffers.");
  module.def(
      "empty_cache",
      [](nb::handle cache) {
        if (cache.is_none()) {
          without_gil([] { empty_caches(); });
        } else {
          const std::string name = cache_name(cache);
          without_gil([&] { empty_cache(name); });
        }
        issue_warnings();
      },
      "cache"_a = nb::none(), "Frees what a cache holds, or else what they all do.");
  module.def("cached_bytes", opdock_api->cached_bytes, "The size of the cache \"cpu\".");
}

}  // namespace opdock::python
