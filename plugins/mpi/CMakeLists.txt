# The plugin opens Open MPI at run time, and needs only its header here. Without that, it serves a world of one rank.
if(OPDOCK_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(OPDOCK_MPI AND MPI_C_FOUND)
  include(CheckSymbolExists)
  block()
    set(CMAKE_REQUIRED_INCLUDES ${MPI_C_INCLUDE_DIRS})
    check_symbol_exists(OPEN_MPI mpi.h OPDOCK_HAS_OPEN_MPI)
  endblock()
endif()

opdock_add_plugin(mpi KERNELS groups.cpp moves.cpp SIMD_KERNELS folds.cpp
  SOURCES call.cpp group.cpp meeting.cpp reductions.cpp world.cpp
  SERVES all_reduce all_gather reduce_scatter broadcast all_to_all send recv next_sender barrier check_agreement
    init_process_group new_group destroy_process_group group_info)
target_link_libraries(opdock_mpi PRIVATE Boost::headers)
if(OPDOCK_MPI AND OPDOCK_HAS_OPEN_MPI)
  find_package(Threads REQUIRED)
  target_sources(opdock_mpi PRIVATE open_mpi/library.cpp open_mpi/link.cpp)
  target_include_directories(opdock_mpi SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
  target_compile_definitions(opdock_mpi PRIVATE OPDOCK_HAS_OPEN_MPI)
  target_link_libraries(opdock_mpi PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
else()
  message(STATUS "Without Open MPI, collective ops serve only a world of one rank")
endif()
set_target_properties(opdock_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${OPDOCK_PLUGIN_DIRECTORY})
add_dependencies(opdock_plugins opdock_mpi)
