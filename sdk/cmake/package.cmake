# What find_package(opdock) reads, for the build folder and for an installation.
include(CMakePackageConfigHelpers)

set(package_directory ${PROJECT_BINARY_DIR}/lib/cmake/opdock)
write_basic_package_version_file(${package_directory}/opdock-config-version.cmake COMPATIBILITY SameMajorVersion)
get_property(built_in_ops GLOBAL PROPERTY OPDOCK_BUILT_IN_OPS)
set(dependency_hints ${hwy_DIR} ${sleef_DIR})
set(bundle_prefix "")

export(TARGETS opdock opdock_sdk opgen NAMESPACE opdock:: FILE ${package_directory}/opdock-targets.cmake)
set(functions ${CMAKE_CURRENT_LIST_DIR}/opdock-plugin.cmake)
configure_file(${CMAKE_CURRENT_LIST_DIR}/opdock-config.cmake.in ${package_directory}/opdock-config.cmake @ONLY)

# An installed file finds the others from where it lies.
set(installed_prefix [[${CMAKE_CURRENT_LIST_DIR}/../../..]])
set(functions [[${CMAKE_CURRENT_LIST_DIR}/opdock-plugin.cmake]])
list(TRANSFORM built_in_ops REPLACE "^.*/" "${installed_prefix}/share/opdock/opdefs/")
if(OPDOCK_BUNDLE)
  set(bundle_prefix ${installed_prefix})
  set(dependency_hints "")
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/opdock-config.cmake.in to-install/opdock-config.cmake @ONLY)
