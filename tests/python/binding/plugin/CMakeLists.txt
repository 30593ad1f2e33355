# An op pack that discovery never finds, for the binding's tests to load.
opdock_add_plugin(spice OPS spice.yaml)
set_target_properties(opdock_spice PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
add_dependencies(generated spice_generated)
