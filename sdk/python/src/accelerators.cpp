#include "accelerators.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <opdock/accelerators.hpp>
#include <optional>
#include <ranges>
#include <string_view>
#include <vector>

#include "dtypes.hpp"
#include "gil.hpp"
#include "results.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;

/// One stream may be entered several times, and by several threads.
class StreamObject {
 public:
  explicit StreamObject(Device device) {
    const ReleasedGil released;
    stream_.emplace(device);
  }
  StreamObject(const StreamObject&) = delete;
  StreamObject& operator=(const StreamObject&) = delete;
  ~StreamObject() {
    const ReleasedGil released;
    stream_.reset();
  }

  Device device() const { return stream_->get().device; }

  void synchronize() const {
    without_gil([&] { stream_->synchronize(); });
  }

  void enter() {
    const OpdockStream& previous = current_stream(device());
    check(opdock_api->set_current_stream(&stream_->get()));
    entries_.push_back({.thread = PyThread_get_thread_ident(), .previous = &previous});
  }

  void leave() {
    const auto latest = std::ranges::find(std::views::reverse(entries_), PyThread_get_thread_ident(), &Entry::thread);
    if (latest == entries_.rend()) fail<ValueError>("this thread has not entered the stream");
    const OpdockStream* previous = latest->previous;
    entries_.erase(std::next(latest).base());
    check(opdock_api->set_current_stream(previous));
  }

 private:
  struct Entry {
    unsigned long thread;
    const OpdockStream* previous;
  };

  std::optional<Stream> stream_;
  std::vector<Entry> entries_;  ///< guarded by the GIL
};

void define_stream(nb::module_& module) {
  nb::class_<StreamObject>(module, "Stream",
                           "A further queue of work on a device. Inside `with`, this thread's calls there go to it.",
                           nb::is_final())
      .def(
          "__init__", [](StreamObject* self, nb::handle device) { new (self) StreamObject(to_device(device)); },
          "device"_a)
      .def_prop_ro("device", [](const StreamObject& self) { return device_object(self.device()); })
      .def("synchronize", &StreamObject::synchronize, "Waits for its work, and raises the first error that this met.")
      .def("__enter__",
           [](nb::pointer_and_handle<StreamObject> self) {
             self.p->enter();
             return nb::borrow(self.h);
           })
      .def("__exit__", [](StreamObject& self, const nb::args& /*exception*/) { self.leave(); })
      .attr("__module__") = "opdock";
}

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

}  // namespace

void define_accelerators(nb::module_& module) {
  define_stream(module);
  define_fallback_functions(module);
  define_device_functions(module);
}

}  // namespace opdock::python
