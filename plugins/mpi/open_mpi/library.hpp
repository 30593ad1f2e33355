// Open MPI, opened at run time, so that the plugin loads where it is missing and no package has to hold it.
#pragma once

#define OMPI_SKIP_MPICXX
#include <mpi.h>

namespace opdock::mpi {

/// Opens the library if the host has not. Throws if it or the symbol is missing.
void* find_symbol(const char* name);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define OPDOCK_MPI_FUNCTION(name) decltype(&::name) const name = reinterpret_cast<decltype(&::name)>(find_symbol(#name))

// NOLINTBEGIN(readability-identifier-naming): MPI's names
struct Library {
  OPDOCK_MPI_FUNCTION(MPI_Initialized);
  OPDOCK_MPI_FUNCTION(MPI_Init_thread);
  OPDOCK_MPI_FUNCTION(MPI_Query_thread);
  OPDOCK_MPI_FUNCTION(MPI_Is_thread_main);
  OPDOCK_MPI_FUNCTION(MPI_Finalized);
  OPDOCK_MPI_FUNCTION(MPI_Finalize);
  OPDOCK_MPI_FUNCTION(MPI_Comm_split);
  OPDOCK_MPI_FUNCTION(MPI_Comm_set_errhandler);
  OPDOCK_MPI_FUNCTION(MPI_Comm_rank);
  OPDOCK_MPI_FUNCTION(MPI_Comm_size);
  OPDOCK_MPI_FUNCTION(MPI_Comm_free);
  OPDOCK_MPI_FUNCTION(MPI_Isend);
  OPDOCK_MPI_FUNCTION(MPI_Irecv);
  OPDOCK_MPI_FUNCTION(MPI_Ibcast);
  OPDOCK_MPI_FUNCTION(MPI_Iprobe);
  OPDOCK_MPI_FUNCTION(MPI_Test);

  // Open MPI's constants are the addresses of these objects.
  MPI_Comm world = static_cast<MPI_Comm>(find_symbol("ompi_mpi_comm_world"));
  MPI_Datatype byte = static_cast<MPI_Datatype>(find_symbol("ompi_mpi_byte"));
  MPI_Errhandler errors_are_fatal = static_cast<MPI_Errhandler>(find_symbol("ompi_mpi_errors_are_fatal"));
};

// NOLINTEND(readability-identifier-naming)

#undef OPDOCK_MPI_FUNCTION

}  // namespace opdock::mpi
