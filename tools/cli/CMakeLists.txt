file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(opdock_command ${sources})
set_target_properties(opdock_command PROPERTIES OUTPUT_NAME opdock)
target_include_directories(opdock_command PRIVATE .)
target_link_libraries(opdock_command PRIVATE opdock::opdock opdock_checker CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(opdock_command opdock_plugins)

# The library does all the heavy work, so the command is built for a short compile.
set_target_properties(opdock_command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(opdock_command PRIVATE -O0)

# What `opdock new` and `opdock gen` need; see embedded.hpp.
set(embedded sdk/templates/*/* sdk/ops.schema.json opdefs/*.yaml opdefs/*_formulas.hpp)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB names CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE ${PROJECT_SOURCE_DIR} ${embedded})
list(TRANSFORM names PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${names}" -DOUTPUT=embedded.cpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${paths}
  VERBATIM)
add_custom_target(opdock_embedded DEPENDS embedded.cpp)
add_dependencies(opdock_command opdock_embedded)
target_sources(opdock_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(opdock_command PRIVATE opgen_lib Boost::headers)
