find_package(benchmark CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(C10_LIBRARY c10 REQUIRED)
find_path(TORCH_INCLUDE_DIRECTORY ATen/ATen.h REQUIRED)

add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE ${TORCH_INCLUDE_DIRECTORY})
target_link_libraries(libtorch INTERFACE ${TORCH_CPU_LIBRARY} ${C10_LIBRARY})

add_executable(first-add-opdock first_add_opdock.cpp)
target_link_libraries(first-add-opdock PRIVATE opdock::opdock)
add_executable(first-add-libtorch first_add_libtorch.cpp)
target_link_libraries(first-add-libtorch PRIVATE libtorch)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
opdock_add_plugin(outside OPS outside.yaml)
add_dependencies(generated outside_generated)
opdock_add_plugin(thousand SOURCES thousand_kernels.cpp)
opdock_add_plugin(idle SOURCES idle_device.c)
target_compile_options(opdock_idle PRIVATE -Wno-unused-parameter)

add_library(scoreboard OBJECT main.cpp)
target_link_libraries(scoreboard PUBLIC benchmark::benchmark fmt::fmt)

add_executable(opdock-layer-bench layers.cpp convolutions.cpp convolutions_libtorch.cpp
  transformers.cpp transformers_libtorch.cpp)
target_link_libraries(opdock-layer-bench PRIVATE scoreboard opdock::opdock libtorch DNNL::dnnl)

add_executable(opdock-bench contests.cpp calls.cpp calls_libtorch.cpp from_c.c limits.cpp plans.cpp plugins.cpp
  startup.cpp)
target_link_libraries(opdock-bench PRIVATE scoreboard opdock::opdock outside_ops libtorch DNNL::dnnl OpenMP::OpenMP_CXX)
target_compile_definitions(opdock-bench PRIVATE
  FIRST_ADD_OPDOCK="$<TARGET_FILE:first-add-opdock>"
  FIRST_ADD_LIBTORCH="$<TARGET_FILE:first-add-libtorch>"
  OUTSIDE_PLUGIN="$<TARGET_FILE:opdock_outside>"
  THOUSAND_KERNELS_PLUGIN="$<TARGET_FILE:opdock_thousand>"
  IDLE_DEVICE_PLUGIN="$<TARGET_FILE:opdock_idle>"
  PYTHON_PROGRAM="${Python_EXECUTABLE}"
  STRIPPED_CORE="${CMAKE_CURRENT_BINARY_DIR}/libopdock.stripped")

add_custom_command(
  OUTPUT libopdock.stripped
  COMMAND ${CMAKE_STRIP} -o libopdock.stripped $<TARGET_FILE:opdock>
  DEPENDS opdock)
add_custom_target(benchmarks DEPENDS libopdock.stripped)
add_dependencies(benchmarks opdock-bench opdock-layer-bench first-add-opdock first-add-libtorch opdock_outside opdock_thousand opdock_idle plugins)

if(OPDOCK_MPI AND OPDOCK_HAS_OPEN_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  add_library(timed_collectives MODULE collectives.cpp)
  target_link_libraries(timed_collectives PRIVATE opdock::opdock MPI::MPI_C)
endif()
