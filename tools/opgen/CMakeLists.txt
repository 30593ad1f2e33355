add_library(opgen_lib STATIC
  dtypes.cpp mistakes.cpp opgen.cpp signature.cpp stubs.cpp text.cpp
  read/check_generated_names.cpp read/json.cpp read/link.cpp read/names.cpp read/node.cpp
  read/parse_default.cpp read/parse_signature.cpp read/read_checking.cpp read/read_elementwise.cpp read/read_op.cpp
  read/scan_formula.cpp read/sparse_forms.cpp read/yaml.cpp
  emit/emit_blocks.cpp emit/emit_c_args.cpp emit/emit_cpp_args.cpp emit/emit_definitions.cpp emit/emit_formulas.cpp
  emit/emit_gpu.cpp emit/emit_reference.cpp emit/emit_stubs.cpp)
# Not opdock::plugin, which waits for the headers that opgen generates.
target_include_directories(opgen_lib PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/sdk/include)
target_link_libraries(opgen_lib PRIVATE yaml-cpp::yaml-cpp fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
include(macros.cmake)
opgen_list_macros(opgen_lib)

add_executable(opgen main.cpp)
add_executable(opdock::opgen ALIAS opgen)
target_link_libraries(opgen PRIVATE opgen_lib CLI11::CLI11)

# Every cold build waits for opgen, and compiling it takes far longer than running it.
set_target_properties(opgen_lib PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(opgen_lib PRIVATE -O0)
target_compile_options(opgen PRIVATE -O0)
