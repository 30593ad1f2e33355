# libopdock twice more: under AddressSanitizer with UBSan, and under ThreadSanitizer. Only registry/ is compiled again.
# Each has the real one's SONAME, so that preloading puts it under any host: see build/sanitized/KIND/run.
set(registry ${PROJECT_SOURCE_DIR}/registry)
set(npu ${PROJECT_SOURCE_DIR}/sdk/examples/npu)
set(flags_address -fsanitize=address,undefined -fno-sanitize-recover=all --param=asan-instrumentation-with-call-threshold=0)
set(flags_thread -fsanitize=thread)

# A folder is one translation unit, since parsing the headers for each file would take most of the time.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${registry} ${registry}/*)
set(units)
foreach(folder IN LISTS folders)
  if(IS_DIRECTORY ${registry}/${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${registry} ${registry}/${folder}/*.cpp)
    list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
    list(JOIN sources "" includes)
    file(CONFIGURE OUTPUT ${folder}.cpp CONTENT "${includes}" @ONLY)
    list(APPEND units ${CMAKE_CURRENT_BINARY_DIR}/${folder}.cpp)
  endif()
endforeach()

foreach(kind IN ITEMS address thread)
  set(home ${PROJECT_BINARY_DIR}/sanitized/${kind})
  set(core opdock_${kind})
  add_library(${core} SHARED ${units})
  set_target_properties(${core} PROPERTIES
    OUTPUT_NAME opdock SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${home} EXPORT_COMPILE_COMMANDS OFF)
  # With the sanitizers' code in it, gcc's flow analysis warns of what cannot happen. The real library has the warnings.
  target_compile_options(${core} PUBLIC ${flags_${kind}} -Og -g1 -fno-omit-frame-pointer -U_FORTIFY_SOURCE PRIVATE -w)
  target_link_options(${core} PUBLIC ${flags_${kind}} PRIVATE $<TARGET_PROPERTY:opdock,LINK_OPTIONS>)
  target_include_directories(${core} PRIVATE ${registry})
  target_compile_definitions(${core} PRIVATE $<TARGET_PROPERTY:opdock,COMPILE_DEFINITIONS>)
  target_link_libraries(${core} PUBLIC opdock::plugin
    PRIVATE opdock_opdefs Boost::headers dlpack::dlpack nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  add_dependencies(${core} plugins)
  string(SUBSTRING ${kind} 0 1 initial)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=lib${initial}san.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  configure_file(run.in ${home}/run @ONLY)

  # The simulated accelerator has threads of its own, whose atomics ThreadSanitizer must see.
  file(GLOB npu_sources CONFIGURE_DEPENDS ${npu}/*.c ${npu}/kernels/*.c)
  opdock_add_plugin(npu_${kind} SOURCES ${npu_sources})
  target_compile_options(opdock_npu_${kind} PRIVATE ${flags_${kind}} -Og -g1 -w)
  target_link_libraries(opdock_npu_${kind} PRIVATE ${flags_${kind}} pthread)
  set_target_properties(opdock_npu_${kind} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${home} OUTPUT_NAME opdock_npu EXPORT_COMPILE_COMMANDS OFF)

  opdock_add_test(threads_test_${kind} LIBRARIES ${core}
    SOURCES threads_test.cpp cgroup_test.cpp ../core/support.cpp ${registry}/support/cgroup.cpp)
  target_include_directories(threads_test_${kind} PRIVATE ${registry})
  set_target_properties(threads_test_${kind} PROPERTIES ENABLE_EXPORTS ON UNITY_BUILD ON)
  add_dependencies(threads_test_${kind} opdock_puppet opdock_lab opdock_npu_${kind})
  target_compile_definitions(threads_test_${kind} PRIVATE NPU_PLUGIN="sanitized/${kind}/libopdock_npu.so")

  add_executable(opening_host_${kind} opening_host.c)
  target_compile_options(opening_host_${kind} PRIVATE -fsanitize=${kind} -g1)
  target_link_options(opening_host_${kind} PRIVATE -fsanitize=${kind})
  add_dependencies(opening_host_${kind} ${core})
  add_test(NAME opening_host_${kind} COMMAND opening_host_${kind} $<TARGET_FILE:${core}>)
endforeach()

add_executable(opening_host opening_host.c)
add_dependencies(opening_host opdock plugins)
add_test(NAME opening_host COMMAND opening_host $<TARGET_FILE:opdock>)
foreach(host IN ITEMS opening_host opening_host_address opening_host_thread)
  target_link_libraries(${host} PRIVATE opdock::plugin pthread ${CMAKE_DL_LIBS})
  set_target_properties(${host} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

# This core never reuses a small block at once, and forking its large process hundreds of times takes long.
add_test(NAME core_test_address COMMAND ${PROJECT_BINARY_DIR}/sanitized/address/run $<TARGET_FILE:core_test>
  --gtest_brief=1 --gtest_filter=-Allocator.ReusesFreedMemoryUpToItsLimit:Fork.During*)

target_link_libraries(opdock_address PRIVATE OpenMP::OpenMP_CXX)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/sanitized/address ${PROJECT_BINARY_DIR}/sanitized/thread/opdock)
file(CREATE_LINK ../../lib/opdock ${PROJECT_BINARY_DIR}/sanitized/address/opdock SYMBOLIC)

# ThreadSanitizer cannot see into an OpenMP runtime. So this core has one made of plain threads, and no oneDNN.
add_library(plain_openmp OBJECT plain_openmp.cpp)
target_compile_options(plain_openmp PRIVATE ${flags_thread})
target_compile_options(opdock_thread PRIVATE -fopenmp)
target_link_libraries(opdock_thread PRIVATE plain_openmp)
file(CREATE_LINK ../../../lib/opdock/libopdock_cpu.so ${PROJECT_BINARY_DIR}/sanitized/thread/opdock/libopdock_cpu.so SYMBOLIC)
