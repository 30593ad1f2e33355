file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(opgen_lib STATIC ${sources})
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
