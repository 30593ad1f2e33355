# Lets find_package(opdock) use the build folder.
include(CMakePackageConfigHelpers)

set(package_directory ${PROJECT_BINARY_DIR}/lib/cmake/opdock)
export(TARGETS opdock opdock_sdk opgen NAMESPACE opdock:: FILE ${package_directory}/opdock-targets.cmake)
write_basic_package_version_file(${package_directory}/opdock-config-version.cmake COMPATIBILITY SameMajorVersion)
get_property(built_in_ops GLOBAL PROPERTY OPDOCK_BUILT_IN_OPS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/opdock-config.cmake.in ${package_directory}/opdock-config.cmake @ONLY)
