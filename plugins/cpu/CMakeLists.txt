# Each source in kernels/ holds one OPDOCK_REGISTER, and is compiled once per instruction set.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp)
opdock_add_plugin(cpu SIMD_KERNELS ${OPDOCK_BUILT_IN_BLOCKS} ${kernels} SOURCES pool/pool.cpp reduce/reduce.cpp scan/scan.cpp)
target_include_directories(opdock_cpu PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(opdock_cpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${OPDOCK_PLUGIN_DIRECTORY})
add_dependencies(opdock_plugins opdock_cpu)
