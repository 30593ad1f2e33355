find_package(dnnl CONFIG REQUIRED)
opdock_add_plugin(onednn KERNELS caches.cpp forks.cpp matmul.cpp matmul_fuser.cpp convolution.cpp
  SIMD_KERNELS convolution_fuser.cpp
  SOURCES program.cpp runtime.cpp
  SERVES matmul linear addmm baddbmm convolution)
target_link_libraries(opdock_onednn PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
set_target_properties(opdock_onednn PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${OPDOCK_PLUGIN_DIRECTORY})
add_dependencies(opdock_plugins opdock_onednn)
