file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(opdock_command ${sources})
set_target_properties(opdock_command PROPERTIES OUTPUT_NAME opdock)
target_include_directories(opdock_command PRIVATE .)
target_link_libraries(opdock_command PRIVATE opdock::opdock CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(opdock_command plugins)
add_dependencies(demo opdock_command)

# The library does all the heavy work, so the command is built for a short compile.
set_target_properties(opdock_command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(opdock_command PRIVATE -O0)
