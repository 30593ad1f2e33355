# The simulator: the GPU plugins' kernels and device, compiled for the CPU. See docs/gpu-kernels.md.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
option(OPDOCK_SIM_ASAN "Build the GPU simulator with AddressSanitizer" OFF)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(gpu ${PROJECT_SOURCE_DIR}/plugins/gpu)

# It stands where a vendor's runtime and compiler do.
add_library(simulator SHARED simulator/capture.cpp simulator/runtime.cpp simulator/scheduler.cpp)
set_target_properties(simulator PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(simulator PUBLIC opdock::plugin PRIVATE Boost::context)
target_include_directories(simulator PUBLIC ${gpu} ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(simulator INTERFACE OPDOCK_GPU_DEVICE="sim" OPDOCK_GPU_TARGET_HEADER="simulator/target.hpp")
# Kernels read elements as words.
target_compile_options(simulator INTERFACE -O1 -ffp-contract=off -fno-math-errno -fno-strict-aliasing)

# `simulated COMMAND...` runs a program that can load the simulator.
set(settings "")
if(OPDOCK_SIM_ASAN)
  target_compile_options(simulator PUBLIC
    -fsanitize=address -fno-sanitize-address-use-after-scope --param=asan-use-after-return=0)
  target_link_options(simulator PUBLIC -fsanitize=address)
  foreach(library IN ITEMS libasan.so libstdc++.so)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND preload ${path})
  endforeach()
  list(JOIN preload : preload)
  set(options detect_leaks=0:quarantine_size_mb=4:malloc_context_size=0:allocator_may_return_null=1)
  set(settings "LD_PRELOAD='${preload}' ASAN_OPTIONS=${options}")
endif()
file(GENERATE OUTPUT simulated CONTENT "#!/bin/sh\n${settings} exec \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

file(GLOB kernels CONFIGURE_DEPENDS ${gpu}/kernels/*.cu ${gpu}/kernels/*.cpp)
file(GLOB sources CONFIGURE_DEPENDS ${gpu}/*.cpp ${gpu}/collectives/*.cpp ${gpu}/reduce/*.cu library/*.cpp)
list(APPEND kernels ${OPDOCK_BUILT_IN_GPU})
set(outside_formulas ${CMAKE_CURRENT_BINARY_DIR}/opdock_visitor.generated/src/visitor_gpu.cu)
set_source_files_properties(${kernels} ${sources} ${outside_formulas} PROPERTIES LANGUAGE CXX)

opdock_add_plugin(gpusim DEVICES sim
  KERNELS ${gpu}/runtime/device.cpp ${kernels} SOURCES ${gpu}/runtime/scope.cpp ${sources})
target_link_libraries(opdock_gpusim PRIVATE simulator)

# An outside pack, whose kernels reach the device only through the SDK.
opdock_add_plugin(visitor DEVICES cpu sim OPS visitor.yaml KERNELS ${outside_formulas})
target_link_libraries(opdock_visitor PRIVATE simulator)
add_dependencies(generated visitor_generated)

opdock_add_test(simulator_test SOURCES simulator_test.cpp LIBRARIES simulator opdock::opdock)
target_compile_definitions(simulator_test PRIVATE SIMULATOR_PLUGIN="$<TARGET_FILE:opdock_gpusim>")
add_dependencies(simulator_test opdock_gpusim)
