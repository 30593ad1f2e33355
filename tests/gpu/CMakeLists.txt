# The simulator: the GPU plugins' kernels and device, compiled for the CPU. See docs/gpu-kernels.md.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
option(OPDOCK_SIM_ASAN "Build the GPU simulator with AddressSanitizer" OFF)

set(gpu ${PROJECT_SOURCE_DIR}/plugins/gpu)
file(GLOB kernels CONFIGURE_DEPENDS ${gpu}/kernels/*.cu)
file(GLOB sources CONFIGURE_DEPENDS ${gpu}/*.cpp ${gpu}/reduce/*.cu ${gpu}/runtime/*.cpp simulator/*.cpp library/*.cpp)
list(REMOVE_ITEM sources ${gpu}/runtime/device.cpp)
list(APPEND kernels ${OPDOCK_BUILT_IN_GPU})
set_source_files_properties(${kernels} ${sources} PROPERTIES LANGUAGE CXX)

opdock_add_plugin(gpusim DEVICES sim KERNELS ${gpu}/runtime/device.cpp ${kernels} SOURCES ${sources})
target_include_directories(opdock_gpusim PRIVATE ${gpu} ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(opdock_gpusim PRIVATE
  OPDOCK_GPU_DEVICE="sim" OPDOCK_GPU_TARGET_HEADER="simulator/target.hpp")
# Kernels read elements as words, as a GPU's compiler lets them.
target_compile_options(opdock_gpusim PRIVATE -O1 -ffp-contract=off -fno-math-errno -fno-strict-aliasing)
target_link_libraries(opdock_gpusim PRIVATE Boost::context)
set_target_properties(opdock_gpusim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(OPDOCK_SIM_ASAN)
  target_compile_options(opdock_gpusim PRIVATE -fsanitize=address -g1 --param=asan-use-after-return=0)
  target_link_options(opdock_gpusim PRIVATE -fsanitize=address)
endif()
