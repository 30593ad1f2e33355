// Typed exceptions, and their conversion to and from the statuses that cross the C ABI.
#pragma once

#include <opdock/opdock.h>

#include <array>
#include <charconv>
#include <exception>
#include <new>
#include <opdock/dtype.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace opdock {

class Error : public std::runtime_error {
 public:
  Error(OpdockStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  OpdockStatus status() const noexcept { return status_; }

 private:
  OpdockStatus status_;
};

template <OpdockStatus Status>
struct TypedError : Error {
  explicit TypedError(const std::string& message) : Error(Status, message) {}
};
using TypeError = TypedError<OPDOCK_TYPE_ERROR>;
using ValueError = TypedError<OPDOCK_VALUE_ERROR>;
using IndexError = TypedError<OPDOCK_INDEX_ERROR>;
using MemoryError = TypedError<OPDOCK_MEMORY_ERROR>;
using DeviceError = TypedError<OPDOCK_DEVICE_ERROR>;
using PluginError = TypedError<OPDOCK_PLUGIN_ERROR>;
using FileError = TypedError<OPDOCK_FILE_ERROR>;

/// Overload this for a type to let it stand in a message.
inline void append_text(std::string& text, std::string_view part) { text += part; }
inline void append_text(std::string& text, DType dtype) { text += name(dtype); }

template <class Number>
  requires std::is_arithmetic_v<Number>
void append_text(std::string& text, Number number) {
  std::array<char, 32> digits{};
  if (number != number) return void(text += "nan");  // NOLINT(*-redundant-*, *-void-value): never "-nan"
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), +number).ptr);
}

inline void append_text(std::string& text, DTypeSet set) {
  std::string_view separator;
  for (int index = 0; index < kDTypeCount; ++index) {
    if (!set.contains(static_cast<DType>(index))) continue;
    text.append(separator).append(name(static_cast<DType>(index)));
    separator = ", ";
  }
}

template <class... Parts>
std::string to_text(const Parts&... parts) {
  std::string text;
  (append_text(text, parts), ...);
  return text;
}

namespace detail {

/// Literals of any length are passed alike, so that messages share their code.
template <class Part>
using MessagePart = std::conditional_t<std::is_array_v<Part>, const char*, const Part&>;

template <class E, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_text(Parts... parts) {
  throw E(to_text(parts...));
}

}  // namespace detail

/// `fail<IndexError>("dim ", dim, " is out of range")`. The core puts the op's name in front.
template <class E, class... Parts>
[[noreturn, gnu::always_inline]] inline void fail(const Parts&... parts) {
  detail::throw_text<E, detail::MessagePart<Parts>...>(parts...);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(OpdockStatus status, const std::string& message) {
  switch (status) {
    case OPDOCK_TYPE_ERROR: throw TypeError(message);
    case OPDOCK_VALUE_ERROR: throw ValueError(message);
    case OPDOCK_INDEX_ERROR: throw IndexError(message);
    case OPDOCK_MEMORY_ERROR: throw MemoryError(message);
    case OPDOCK_DEVICE_ERROR: throw DeviceError(message);
    case OPDOCK_FILE_ERROR: throw FileError(message);
    default: throw PluginError(message);
  }
}

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_latest_error(OpdockStatus status) {
  const std::string message = opdock_api->error_message();
  opdock_api->fail(OPDOCK_OK, nullptr);  // Else a kernel that fails without a message would be given this one.
  throw_error(status, message);
}

[[gnu::cold, gnu::noinline]] inline OpdockStatus report_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return opdock_api->fail(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return opdock_api->fail(OPDOCK_MEMORY_ERROR, "out of memory");
  } catch (const std::exception& error) {
    return opdock_api->fail(OPDOCK_PLUGIN_ERROR, error.what());
  } catch (...) {
    return opdock_api->fail(OPDOCK_PLUGIN_ERROR, "an exception of unknown type");
  }
}

}  // namespace detail

/// Throws the error that a function of the C API has just returned, if any.
inline void check(OpdockStatus status) {
  if (status != OPDOCK_OK) detail::throw_latest_error(status);
}

/// Runs `body`, which returns nothing or a status, and turns any exception into a status.
template <class Body>
OpdockStatus guard(Body body) noexcept {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
      body();
      return OPDOCK_OK;
    } else {
      return static_cast<OpdockStatus>(body());
    }
  } catch (...) {
    return detail::report_current_exception();
  }
}

}  // namespace opdock
