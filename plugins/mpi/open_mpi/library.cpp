#include "library.hpp"

#include <dlfcn.h>

#include <opdock/error.hpp>

namespace opdock::mpi {

// The search starts at the program, which holds the live copy of each of MPI's objects that it names.
void* find_symbol(const char* name) {
  if (dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") == nullptr) {
    if (dlsym(RTLD_DEFAULT, "MPI_Init") != nullptr) fail<PluginError>("this process uses another MPI than Open MPI");
    if (dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL) == nullptr) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): per thread
      fail<PluginError>("a launcher started this process, but Open MPI does not load: ", dlerror());
    }
  }
  void* const symbol = dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr) fail<PluginError>("this Open MPI lacks ", name);
  return symbol;
}

}  // namespace opdock::mpi
