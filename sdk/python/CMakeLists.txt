# The package `opdock`, laid out in build/python as it is imported.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/opdock)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(opdock_python_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(opdock_python_core PRIVATE opdock::opdock Boost::headers dlpack::dlpack)
target_compile_options(opdock_python_core PRIVATE -fno-plt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/shutdown.cpp)
file(STRINGS src/shutdown.cpp wraps REGEX "^MAY_STOP")
list(TRANSFORM wraps REPLACE "^MAY_STOP.([A-Za-z_]+),.*" "LINKER:--wrap=\\1")
target_link_options(opdock_python_core PRIVATE ${wraps})
set_target_properties(opdock_python_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
target_compile_options(nanobind-static PRIVATE -w)

file(GLOB modules CONFIGURE_DEPENDS opdock/*.py opdock/*.pyi opdock/py.typed)
add_custom_command(OUTPUT ${package}/_ops.pyi
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${modules} ${package}
  COMMAND ${CMAKE_COMMAND} -E env --unset=OPDOCK_PLUGIN_PATH
    ${Python_EXECUTABLE} -W ignore -m opdock._stubs ${package}/_ops.pyi
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/python
  DEPENDS ${modules} opdock_python_core opdock
  COMMENT "Writing the Python package and its stubs")
add_custom_target(python_package ALL DEPENDS ${package}/_ops.pyi)
add_dependencies(generated python_package)

add_custom_target(python)
add_dependencies(python python_package plugins)
add_dependencies(product python)
