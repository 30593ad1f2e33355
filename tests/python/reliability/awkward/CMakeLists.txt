# An op pack with awkward text, awkward names and long chains. Discovery never finds it.
opdock_add_plugin(awkward OPS awkward.yaml KERNELS chain.cpp VERSION "1&amp;<b>")
set_target_properties(opdock_awkward PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
add_dependencies(generated awkward_generated)
