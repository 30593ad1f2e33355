# One plugin per vendor, from the sources here and those in the vendor's own folder.
file(GLOB shared_kernels CONFIGURE_DEPENDS kernels/*.cu kernels/*.cpp)
file(GLOB shared_sources CONFIGURE_DEPENDS *.cpp collectives/*.cpp reduce/*.cu)

foreach(vendor IN LISTS OPDOCK_GPU_VENDORS)
  set(folder ${PROJECT_SOURCE_DIR}/plugins/${vendor})
  set(target opdock_${vendor})
  file(GLOB kernels CONFIGURE_DEPENDS ${folder}/kernels/*.cpp ${folder}/kernels/*.cu ${folder}/kernels/*.hip)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu ${folder}/*.hip)
  opdock_add_gpu_plugin(${vendor} ${vendor} VERSION ${PROJECT_VERSION}
    KERNELS runtime/device.cpp ${OPDOCK_BUILT_IN_GPU} ${shared_kernels} ${kernels}
    SOURCES runtime/scope.cpp ${shared_sources} ${sources})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${OPDOCK_PLUGIN_DIRECTORY})
  add_dependencies(opdock_gpu_plugins ${target})

  string(TOUPPER ${vendor} upper)
  list(JOIN OPDOCK_${upper}_ARCHITECTURES " " architectures)
  set_property(SOURCE ${folder}/runtime.cpp PROPERTY COMPILE_DEFINITIONS OPDOCK_GPU_ARCHITECTURES="${architectures}")
endforeach()

# What `tools/dev test` reports.
set(skipped cuda hip)
list(REMOVE_ITEM skipped ${OPDOCK_GPU_VENDORS} "")
list(TRANSFORM skipped REPLACE ".+" "Skipped the \\0 plugin: it is switched off, or its compiler was not found.\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/skipped.txt "" ${skipped})
