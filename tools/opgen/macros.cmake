# Gives `target` the file macros.inc: the macros of the system's headers, which no op or argument can be named after.
function(opgen_list_macros target)
  set(headers cerrno cfloat cinttypes climits cmath cstddef cstdio cstdlib cstring ctime pthread.h unistd.h)
  list(TRANSFORM headers PREPEND "-include;")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -dM -E ${headers} -x c++ /dev/null
    OUTPUT_VARIABLE definitions COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "#define [A-Za-z][A-Za-z0-9_]*" names "${definitions}")
  list(SORT names)
  list(TRANSFORM names REPLACE "#define(.*)" "\"\\1\"")
  list(JOIN names "\n" lines)
  file(CONFIGURE OUTPUT macros/macros.inc CONTENT "${lines}\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/macros)
endfunction()
