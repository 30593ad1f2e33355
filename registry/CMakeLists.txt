# Sets `variable` to the sources that the patterns name. One that names none is an error, so no list here can go stale.
function(opdock_find_sources variable)
  set(all "")
  foreach(pattern IN LISTS ARGN)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${pattern}.cpp)
    if(NOT found)
      message(FATAL_ERROR "registry/ has no ${pattern}.cpp")
    endif()
    list(APPEND all ${found})
  endforeach()
  set(${variable} ${all} PARENT_SCOPE)
endfunction()

opdock_find_sources(sources *)
add_library(opdock SHARED ${sources})
add_library(opdock::opdock ALIAS opdock)
set_target_properties(opdock PROPERTIES SOVERSION 1 UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# A small call passes through a dozen files of these folders, and is quickest if the compiler sees them as one.
opdock_find_sources(call_path api/* dispatch/* memory/* tensor/*)
opdock_find_sources(off_the_call_path
  api/caches api/plugins api/traces dispatch/fallback_log dispatch/report dispatch/shadow tensor/dlpack tensor/transfer)
list(REMOVE_ITEM call_path ${off_the_call_path})
set_source_files_properties(${call_path} PROPERTIES UNITY_GROUP call_path)

# The rest is compiled for size, but for what calls, replays and the elements of files pass through.
opdock_find_sources(often_run
  loop/* random/* capture/held_args capture/plan_inputs capture/passes/claims_run capture/replay/direct_step
  capture/replay/idle_workspaces capture/replay/replay capture/replay/run_step device/device_memory device/streams
  files/input_file files/npy support/machine tensor/dlpack tensor/transfer trace/span)
set(seldom_run ${sources})
list(REMOVE_ITEM seldom_run ${call_path} ${often_run})
set_source_files_properties(${seldom_run} PROPERTIES COMPILE_OPTIONS -Os)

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
