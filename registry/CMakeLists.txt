file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(opdock SHARED ${sources})
add_library(opdock::opdock ALIAS opdock)
set_target_properties(opdock PROPERTIES SOVERSION 1)
# A small call passes through a dozen files of these folders, and is quickest if the compiler sees them as one.
set(call_path ${sources})
list(FILTER call_path INCLUDE REGEX "/registry/(api|dispatch|memory|tensor)/[^/]*$")
list(FILTER call_path EXCLUDE REGEX "/(dlpack|fallback_log|plugins|report|shadow)\\.cpp$")
set_source_files_properties(${call_path} PROPERTIES UNITY_GROUP call_path)
# These mostly put text together, and no call or replay passes through them.
set(wordy ${sources})
list(FILTER wordy INCLUDE REGEX "/(describe[a-z_]*|claims|claims_check|printable)\\.cpp$")
set_source_files_properties(${wordy} PROPERTIES COMPILE_OPTIONS -Os)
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
