# The device of `opdock new device`: memory, copies and one kernel, with no streams.
opdock_add_plugin(acme SOURCES ${PROJECT_SOURCE_DIR}/sdk/templates/device/device.c)
set_target_properties(opdock_acme PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
