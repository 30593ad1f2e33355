cmake_minimum_required(VERSION 3.25)
project(opdock VERSION 0.1.0 DESCRIPTION "A plugin-based, multi-backend operator registry" LANGUAGES C CXX)

include(CMakeDependentOption)
option(OPDOCK_ONEDNN "Build the oneDNN plugin" ON)
option(OPDOCK_MPI "Let collective ops reach other processes, if Open MPI is found" ON)
cmake_dependent_option(OPDOCK_PYTHON "Build the Python package" ON PROJECT_IS_TOP_LEVEL OFF)
cmake_dependent_option(OPDOCK_TESTS "Build the tests and benchmarks" ON PROJECT_IS_TOP_LEVEL OFF)
option(OPDOCK_BUNDLE "Install the libraries and headers that opdock depends on with it" OFF)
option(OPDOCK_GPU_ARCHIVE "Install as `tools/dev gpu-archive` needs" OFF)
if(OPDOCK_TESTS)
  set(OPDOCK_CUDA_ARCHITECTURES 90 CACHE STRING "Compute capabilities, such as 80-real;90")
  set(OPDOCK_HIP_ARCHITECTURES gfx90a CACHE STRING "AMD GPU architectures")
  set(OPDOCK_CUDA_FLAGS --compress-mode=none CACHE STRING "Further flags for the CUDA compiler")  # Tests read the PTX.
else()
  set(OPDOCK_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "Compute capabilities, such as 80-real;90")
  set(OPDOCK_HIP_ARCHITECTURES gfx90a gfx1030 CACHE STRING "AMD GPU architectures")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-Wall -Wextra -Wshadow)

# The build folder is laid out as an installation is, so that discovery works alike in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(OPDOCK_PLUGIN_DIRECTORY ${PROJECT_BINARY_DIR}/lib/opdock)

find_package(Boost CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(dlpack CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(sleef CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)

add_custom_target(opdock_plugins)      # each bundled CPU plugin adds itself
add_custom_target(opdock_gpu_plugins)  # apart, since they take minutes to compile

add_subdirectory(sdk)
add_subdirectory(tools/opgen)
add_subdirectory(opdefs)
add_subdirectory(registry)

add_subdirectory(plugins/cpu)
add_subdirectory(plugins/mpi)
if(OPDOCK_ONEDNN)
  add_subdirectory(plugins/onednn)
endif()
opdock_find_gpu_vendors(OPDOCK_GPU_VENDORS)
add_subdirectory(plugins/gpu)

# Names this short would clash in a project that adds opdock as a subdirectory. Later folders add their targets to them.
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(generated)  # every generated source, which is all that linting needs
  add_custom_target(plugins)    # the bundled CPU plugins
  add_custom_target(demo)       # what `tools/dev demo` runs
  add_custom_target(product)    # all that users get, but for the GPU plugins
  add_dependencies(generated opdock_generated opdock_embedded)
  add_dependencies(plugins opdock_plugins)
  add_dependencies(demo opdock_command)
  add_dependencies(product demo)
  add_subdirectory(sdk/examples)
endif()

if(OPDOCK_PYTHON)
  add_subdirectory(sdk/python)
endif()

add_subdirectory(tools/check)
add_subdirectory(tools/cli)

if(OPDOCK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/bench/cpp EXCLUDE_FROM_ALL)
endif()

include(sdk/cmake/package.cmake)
include(sdk/cmake/install.cmake)
