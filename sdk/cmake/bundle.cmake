# Makes an installation self-contained: copies in the libraries that `binaries` need, and points the binaries at those
# copies. It runs while installing, with the variables that install.cmake sets.
cmake_policy(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

get_filename_component(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
set(bundled "${prefix}/lib/opdock/bundled")
list(TRANSFORM binaries PREPEND "${prefix}/")
file(GET_RUNTIME_DEPENDENCIES MODULES ${binaries} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|opdock|amdhip64)\\.so")
file(REMOVE_RECURSE "${bundled}")
file(MAKE_DIRECTORY "${bundled}")

# A process may already hold other versions of these libraries, so the copies get names of their own. Two keep theirs:
# OpenMP, of which a process should have one, and SLEEF, which outside plugins ask for by name.
set(renamings)
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  set(private_name ${name})
  if(name MATCHES "^libgomp")
    # The one linked against. LLVM's may stand in for it at run time, and that aborts on meeting a second of its kind.
    set(library "${gnu_openmp}")
  elseif(name MATCHES "^libsleef")
    set(sleef ${name})
  else()
    string(REPLACE ".so" "-opdock.so" private_name ${name})
    list(APPEND renamings --replace-needed ${name} ${private_name})
  endif()
  set(copy "${bundled}/${private_name}")
  message(STATUS "Bundling: ${copy}")
  run(${strip} --strip-unneeded -o ${copy} ${library})
  run(${patchelf} --set-soname ${private_name} ${copy})
  list(APPEND binaries ${copy})
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_PREFIX}/lib/opdock/bundled/${private_name}")
endforeach()

# For libstdc++ that is not enough. The loader unifies some of its symbols across the whole process, and two copies that
# share half of their locale state crash. So every symbol is renamed too; no C++ crosses opdock's boundaries.
run(${nm} --dynamic --defined-only --format=posix "${bundled}/libstdc++-opdock.so.6")
string(REGEX MATCHALL "\n[_a-z][A-Za-z0-9_]+" symbols "\n${output}")  # those in capitals name versions
list(REMOVE_DUPLICATES symbols)
list(TRANSFORM symbols REPLACE "\n(.+)" "\\1 opdock\\1\n")
file(WRITE "${symbol_map}" ${symbols})

foreach(binary IN LISTS binaries)
  cmake_path(GET binary PARENT_PATH folder)
  file(RELATIVE_PATH to_lib "${folder}" "${prefix}/lib")
  file(RELATIVE_PATH to_bundled "${folder}" "${bundled}")
  run(${patchelf} --rename-dynamic-symbols ${symbol_map} ${binary})
  run(${patchelf} ${renamings} ${binary})
  run(${patchelf} --set-rpath "$ORIGIN/${to_bundled}:$ORIGIN/${to_lib}" ${binary})
endforeach()

# With SLEEF loaded from the start, a plugin that was shipped apart needs no path to it.
run(${patchelf} --add-needed ${sleef} "${prefix}/lib/libopdock.so.1")
