#include "errors.hpp"

#include <pthread.h>

#include <memory>
#include <mutex>
#include <opdock/error.hpp>
#include <string>
#include <utility>
#include <vector>

namespace opdock::python {
namespace {

constinit std::mutex warnings_mutex;
/// Never destroyed: other threads may warn as the process ends.
constinit std::vector<std::string>* waiting_warnings = nullptr;

/// The old ones are the parent's to issue, and a thread that is now gone may have been adding to them.
void restart_in_child() {
  std::construct_at(&warnings_mutex);
  std::construct_at(waiting_warnings);
}

PyObject* exception_type(OpdockStatus status) {
  switch (status) {
    case OPDOCK_TYPE_ERROR: return PyExc_TypeError;
    case OPDOCK_VALUE_ERROR: return PyExc_ValueError;
    case OPDOCK_INDEX_ERROR: return PyExc_IndexError;
    case OPDOCK_MEMORY_ERROR: return PyExc_MemoryError;
    case OPDOCK_FILE_ERROR: return PyExc_OSError;
    default: return PyExc_RuntimeError;
  }
}

PyObject* decode_or_null(std::string_view text) {
  return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
}

void raise_error(const Error& error) {
  const nb::object message = nb::steal(decode_or_null(error.what()));
  if (message.is_valid()) PyErr_SetObject(exception_type(error.status()), message.ptr());
}

void keep_warning(void* /*context*/, const char* text) {
  guard([&] {
    const std::scoped_lock lock(warnings_mutex);
    waiting_warnings->emplace_back(text);
    has_waiting_warnings = true;
  });
}

}  // namespace

void raise_current_exception() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    raise_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

nb::object decode(std::string_view text) { return checked(decode_or_null(text)); }

void issue_waiting_warnings() {
  std::unique_lock lock(warnings_mutex);
  const std::vector<std::string> texts = std::exchange(*waiting_warnings, {});
  has_waiting_warnings = false;
  lock.unlock();
  for (const std::string& text : texts) {
    if (PyErr_WarnEx(PyExc_UserWarning, nb::borrow<nb::str>(decode(text)).c_str(), 1) != 0) nb::raise_python_error();
  }
}

void route_errors_and_warnings() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*context*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raise_error(error);
    }
  });
  waiting_warnings = new std::vector<std::string>;
  pthread_atfork(nullptr, nullptr, restart_in_child);
  opdock_api->set_log(keep_warning, nullptr);
}

}  // namespace opdock::python
