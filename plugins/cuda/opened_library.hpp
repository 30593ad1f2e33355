// A library of NVIDIA's that is opened when a call first needs it: linking it would slow the loading of the whole
// plugin.
#pragma once

#include <dlfcn.h>

#include <opdock/error.hpp>

/// Declares a member of a class derived from OpenedLibrary, which points to the library's function `name`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is the name that is declared
#define OPDOCK_IMPORT(member, name) decltype(&(name)) member = find<decltype(name)>(#name)

namespace opdock::gpu {

template <class Derived>
class OpenedLibrary {
 public:
  /// Null if it is not installed. It is never closed.
  static const Derived* get() {
    static const Derived library;
    return library.library_ != nullptr ? &library : nullptr;
  }

 private:
  friend Derived;
  OpenedLibrary() = default;

  template <class Function>
  Function* find(const char* name) const {
    if (library_ == nullptr) return nullptr;
    void* const address = dlsym(library_, name);
    if (address == nullptr) fail<DeviceError>("the ", Derived::kFile, " that was found lacks ", name);
    return reinterpret_cast<Function*>(address);
  }

  void* library_ = dlopen(Derived::kFile, RTLD_NOW | RTLD_LOCAL);
};

}  // namespace opdock::gpu
