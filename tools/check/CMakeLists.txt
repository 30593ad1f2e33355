# The inputs on which ops are checked, and the judge of their results. A host over the public SDK.
file(GLOB sources CONFIGURE_DEPENDS cases/*.cpp)
add_library(opdock_cases STATIC ${sources})
target_include_directories(opdock_cases PUBLIC .)
# Its half types need helpers that the system's libgcc_s may lack, so the static libgcc must follow it in each link.
target_link_libraries(opdock_cases PUBLIC opdock::opdock PRIVATE nlohmann_json::nlohmann_json gcc)
# Reading samples is quick at any level, and the JSON library is slow to optimise.
set_source_files_properties(cases/subject.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(opdock_cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(opdock_cases PRIVATE -O2)

# What `opdock check` and `opdock bench` do with them. The ops do the heavy work, so it is built for a short compile.
file(GLOB sources CONFIGURE_DEPENDS checker/*.cpp)
add_library(opdock_checker STATIC ${sources})
target_link_libraries(opdock_checker PUBLIC opdock_cases PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(opdock_checker PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(opdock_checker PRIVATE -O0)

if((OPDOCK_TESTS OR OPDOCK_GPU_ARCHIVE) AND TARGET python)
  add_subdirectory(python)
endif()
