# CMake searches the prefix of each folder on PATH, so this lets it find the wheel of an active Python environment.
file(GLOB opdock_wheel_configs
  "${CMAKE_CURRENT_LIST_DIR}/../../../lib*/python3*/*-packages/opdock/lib/cmake/opdock/opdock-config.cmake")
list(GET opdock_wheel_configs 0 opdock_wheel_config)
include("${opdock_wheel_config}")
