# Plugins with planted faults, for `opdock check` to find. Discovery never sees them.
opdock_add_plugin(faulty SOURCES faulty.c)
opdock_add_plugin(dice SOURCES dice.c)
opdock_add_plugin(faulty_sparse SOURCES faulty_sparse.c)
opdock_add_plugin(sloppy OPS sloppy.yaml KERNELS sloppy.cpp)
add_dependencies(generated sloppy_generated)

# The example device, with some calls of its driver diverted.
set(npu ${PROJECT_SOURCE_DIR}/sdk/examples/npu)
file(GLOB npu_sources CONFIGURE_DEPENDS ${npu}/*.c ${npu}/kernels/*.c)
opdock_add_plugin(faulty_npu SOURCES faulty_npu.c ${npu_sources})
target_include_directories(opdock_faulty_npu PRIVATE ${npu})
find_package(Threads REQUIRED)
target_link_libraries(opdock_faulty_npu PRIVATE Threads::Threads)
target_link_options(opdock_faulty_npu PRIVATE LINKER:--wrap=npu_finish,--wrap=npu_wait_for_fence,--wrap=submit)

# A right device, with as few kernels as can serve every op.
opdock_add_plugin(primitives SOURCES primitives.cpp)
target_link_libraries(opdock_primitives PRIVATE opdock_opdefs)

set_target_properties(opdock_primitives opdock_dice opdock_faulty opdock_faulty_npu opdock_faulty_sparse
  opdock_sloppy PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
