# opdock::plugin is the SDK's headers and nothing else: a plugin links no opdock library.
add_library(opdock_sdk INTERFACE)
add_library(opdock::plugin ALIAS opdock_sdk)
set_target_properties(opdock_sdk PROPERTIES EXPORT_NAME plugin)
target_include_directories(opdock_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/opdefs/include>
  $<INSTALL_INTERFACE:include>)
target_compile_features(opdock_sdk INTERFACE cxx_std_20)

include(cmake/opdock-plugin.cmake)
add_subdirectory(templates)
