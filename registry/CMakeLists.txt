file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(opdock SHARED ${sources})
add_library(opdock::opdock ALIAS opdock)
set_target_properties(opdock PROPERTIES SOVERSION 1)
# A small call passes through a dozen files of these folders, and is quickest if the compiler sees them as one.
set(call_path ${sources})
list(FILTER call_path INCLUDE REGEX "/registry/(api|dispatch|memory|tensor)/[^/]*$")
list(FILTER call_path EXCLUDE REGEX "/(caches|dlpack|fallback_log|plugins|report|shadow)\\.cpp$")
set_source_files_properties(${call_path} PROPERTIES UNITY_GROUP call_path)
# The rest is compiled for size, but for what calls, replays and the elements of files pass through.
set(seldom_run ${sources})
list(REMOVE_ITEM seldom_run ${call_path})
list(FILTER seldom_run EXCLUDE REGEX "/registry/(loop|random)/")
list(FILTER seldom_run EXCLUDE REGEX "/capture/(claims_run|direct_step|held_args|plan_inputs|replay|run_step)\\.cpp$")
list(FILTER seldom_run EXCLUDE REGEX "/(device_memory|dlpack|idle_workspaces|input_file|machine|npy|span|streams|transfer)\\.cpp$")
set_source_files_properties(${seldom_run} PROPERTIES COMPILE_OPTIONS -Os)
set_target_properties(opdock PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_options(opdock PRIVATE -fno-semantic-interposition)
target_include_directories(opdock PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(opdock PRIVATE BOOST_DLL_USE_STD_FS OPDOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(opdock
  PUBLIC opdock::plugin
  PRIVATE opdock_opdefs Boost::headers dlpack::dlpack nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# See support/fork.cpp.
target_link_options(opdock PRIVATE
  LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)
# nodelete: threads and tensors may outlive a host's dlclose.
target_link_options(opdock PRIVATE
  LINKER:--no-undefined LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
