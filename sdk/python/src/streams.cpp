#include "streams.hpp"

#include <algorithm>
#include <opdock/accelerators.hpp>
#include <optional>
#include <ranges>
#include <vector>

#include "dtypes.hpp"
#include "gil.hpp"
#include "stream_numbers.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;

/// `given` is a number, or has one by the CUDA stream protocol, as the streams of PyTorch and CuPy do.
void* handle_of(Device device, nb::handle given) {
  nb::object number = nb::borrow(given);
  if (nb::hasattr(given, "__cuda_stream__")) {
    number = given.attr("__cuda_stream__")()[1];
  } else if (nb::hasattr(given, "cuda_stream")) {
    number = given.attr("cuda_stream");
  }
  std::intptr_t value = 0;
  if (!PyLong_CheckExact(number.ptr()) || !nb::try_cast(number, value)) {
    fail<TypeError>("'handle' must be another library's stream or its address, got ", name_of_type(given));
  }
  const std::int32_t type = opdock_api->dlpack_device_type(device);
  if (type == kDLCUDA && value == kCudaPerThreadStream) {
    fail<ValueError>("the per-thread default stream is another on each thread, and cannot be a Stream");
  }
  return handle_of_stream(type, value);
}

/// One stream may be entered several times, and by several threads.
class StreamObject {
 public:
  StreamObject(Device device, nb::handle foreign) : foreign_(nb::borrow(foreign)) {
    void* const handle = foreign.is_none() ? nullptr : handle_of(device, foreign);
    const bool is_default = !foreign.is_none() && handle == nullptr;
    const ReleasedGil released;
    if (is_default) {
      check(opdock_api->default_stream(device, &stream_));
    } else {
      stream_ = &owned_.emplace(device, handle).get();
    }
  }
  StreamObject(const StreamObject&) = delete;
  StreamObject& operator=(const StreamObject&) = delete;
  ~StreamObject() {
    const ReleasedGil released;
    owned_.reset();
  }

  const OpdockStream& get() const { return *stream_; }

  void synchronize() const {
    check(without_gil([&] { return opdock_api->synchronize_stream(stream_); }));
  }

  void enter() {
    const OpdockStream& previous = current_stream(stream_->device);
    check(opdock_api->set_current_stream(stream_));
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

  nb::object foreign_;  ///< another library's stream, which must outlive ours
  std::optional<Stream> owned_;
  const OpdockStream* stream_ = nullptr;
  std::vector<Entry> entries_;  ///< guarded by the GIL
};

/// A Stream, or this thread's current one on a device.
const OpdockStream& stream_at(nb::handle where) {
  return nb::isinstance<StreamObject>(where) ? nb::cast<const StreamObject&>(where).get()
                                             : current_stream(to_device(where));
}

void define_stream(nb::module_& module) {
  nb::class_<StreamObject>(module, "Stream",
                           "A further queue of work on a device or, with `handle`, another library's. Inside `with`, "
                           "this thread's calls there go to it.",
                           nb::is_final())
      .def(
          "__init__",
          [](StreamObject* self, nb::handle device, nb::handle handle) {
            new (self) StreamObject(to_device(device), handle);
          },
          "device"_a, "handle"_a = nb::none())
      .def_prop_ro("device", [](const StreamObject& self) { return device_object(self.get().device); })
      .def_prop_ro(
          "handle", [](const StreamObject& self) { return reinterpret_cast<std::intptr_t>(self.get().handle); },
          "The address by which the device's runtime knows it; 0 for the default stream.")
      .def("synchronize", &StreamObject::synchronize, "Waits for its work, and raises the first error that this met.")
      .def("__enter__",
           [](nb::pointer_and_handle<StreamObject> self) {
             self.p->enter();
             return nb::borrow(self.h);
           })
      .def("__exit__", [](StreamObject& self, const nb::args& /*exception*/) { self.leave(); })
      .attr("__module__") = "opdock";
}

void define_event(nb::module_& module) {
  using Released = nb::call_guard<ReleasedGil>;
  nb::class_<Event>(module, "Event", "Marks the work queued so far on a Stream, or on a device's current stream.",
                    nb::is_final())
      .def(
          "__init__",
          [](Event* self, nb::handle stream, bool timed) {
            const OpdockStream& marked = stream_at(stream);
            without_gil([&] { new (self) Event(marked, timed ? Event::Timing::on : Event::Timing::off); });
          },
          "stream"_a, nb::kw_only(), "timed"_a = false)
      .def(
          "hold_back",
          [](const Event& self, nb::handle stream) {
            without_gil([&, &held = stream_at(stream)] { self.hold_back(held); });
          },
          "stream"_a, "Makes the later work of a Stream, or of a device's current stream, wait for the marked work.")
      .def("is_done", &Event::is_done)
      .def("synchronize", &Event::synchronize, Released(), "Waits for the marked work.")
      .def("seconds_until", &Event::seconds_until, Released(), "end"_a,
           "Waits for two timed events of one device, and gives the time between them.")
      .attr("__module__") = "opdock";
}

}  // namespace

void define_streams(nb::module_& module) {
  define_stream(module);
  define_event(module);
}

}  // namespace opdock::python
