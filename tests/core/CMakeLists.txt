set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)

opdock_add_plugin(puppet SOURCES plugins/puppet.c)
opdock_add_plugin(unruly SOURCES plugins/unruly.cpp)  # for tests/python/reliability
opdock_add_plugin(lab OPS plugins/lab.yaml)
add_dependencies(generated lab_generated)

# Two builds of one plugin, which finds a library of its own through $ORIGIN.
foreach(build IN ITEMS 1 2)
  add_library(answer${build} SHARED plugins/answer.c)
  set_target_properties(answer${build} PROPERTIES C_VISIBILITY_PRESET default)
  target_compile_definitions(answer${build} PRIVATE BUILD=${build})
  opdock_add_plugin(rebuilt${build} SOURCES plugins/rebuilt.c)
  target_link_libraries(opdock_rebuilt${build} PRIVATE answer${build})
  set_target_properties(opdock_rebuilt${build} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
opdock_add_test(core_test SOURCES ${sources} LIBRARIES opdock::opdock lab_ops dlpack::dlpack)
set_target_properties(core_test PROPERTIES ENABLE_EXPORTS ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
target_compile_options(core_test PRIVATE -O0 -U_FORTIFY_SOURCE)
add_dependencies(core_test opdock_puppet opdock_lab opdock_rebuilt1 opdock_rebuilt2 opdock_npu)
