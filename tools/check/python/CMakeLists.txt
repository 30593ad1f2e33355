# The package `opcases`, for the oracle suite and the Python benchmark. Only the GPU archive ships it.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)

set(package ${PROJECT_BINARY_DIR}/python/opcases)
nanobind_add_module(opcases NB_SUPPRESS_WARNINGS NB_DOMAIN opcases module.cpp)
target_link_libraries(opcases PRIVATE opdock_cases dlpack::dlpack)
set_target_properties(opcases PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

add_dependencies(opcases python)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS opcases/*.py opcases/*.pyi)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
