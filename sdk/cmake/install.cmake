# What `cmake --install` puts in a prefix, which is also what the archive and the wheel hold. See docs/installing.md.
set(staging ${PROJECT_BINARY_DIR}/to-install)
set(binaries)

# Installs a program or library, and adds its installed path to `binaries`. Further arguments go to install().
function(opdock_install_binary target destination)
  file(RELATIVE_PATH to_lib /prefix/${destination} /prefix/lib)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
  # Else CMake makes room for that path with empty entries, each of which stands for the working directory. The build
  # folder is laid out as an installation is, but for the Python modules.
  if(destination MATCHES "^(bin|lib)")
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  endif()
  # Arithmetic helpers come from the static libgcc, since the system's libgcc_s may be too old to have them.
  target_link_libraries(${target} PRIVATE gcc)
  install(TARGETS ${target} ${ARGN} DESTINATION ${destination})
  set(binaries ${binaries} ${destination}/$<TARGET_FILE_NAME:${target}> PARENT_SCOPE)
endfunction()

opdock_install_binary(opdock lib EXPORT opdock-targets)
opdock_install_binary(opgen bin EXPORT opdock-targets)
opdock_install_binary(opdock_command bin)
opdock_install_binary(opdock_cpu lib/opdock)
opdock_install_binary(opdock_mpi lib/opdock)
if(OPDOCK_ONEDNN)
  opdock_install_binary(opdock_onednn lib/opdock)
endif()
foreach(vendor IN LISTS OPDOCK_GPU_VENDORS)
  opdock_install_binary(opdock_${vendor} lib/opdock)
endforeach()

# Unoptimised code keeps the standard library's assertions, which would quote where the compiler is installed.
get_filename_component(toolchain ${CMAKE_CXX_COMPILER}/../.. ABSOLUTE)
foreach(target IN ITEMS opgen opgen_lib opdock_cases opdock_checker opdock_command)
  target_compile_options(${target} PRIVATE -fmacro-prefix-map=${toolchain}/=)
endforeach()

# The SDK
install(TARGETS opdock_sdk EXPORT opdock-targets)
install(DIRECTORY sdk/include/ ${PROJECT_BINARY_DIR}/opdefs/include/ DESTINATION include)
install(FILES sdk/ops.schema.json DESTINATION share/opdock)
install(DIRECTORY opdefs DESTINATION share/opdock FILES_MATCHING PATTERN *.yaml PATTERN *_formulas.hpp)
# formulas.hpp names those files by their paths in the source tree.
install(CODE [[
  set(header "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/include/opdock/formulas.hpp")
  file(READ "${header}" text)
  string(REGEX REPLACE "\"[^\"\n]*/opdefs/" "\"../../share/opdock/opdefs/" text "${text}")
  file(WRITE "${header}" "${text}")
]])

install(EXPORT opdock-targets NAMESPACE opdock:: DESTINATION lib/cmake/opdock)
install(FILES ${staging}/opdock-config.cmake ${package_directory}/opdock-config-version.cmake
  sdk/cmake/opdock-plugin.cmake sdk/cmake/opdock-gpu.cmake sdk/cmake/register.cpp.in
  DESTINATION lib/cmake/opdock)
foreach(module IN ITEMS opdock opdock-plugin)
  configure_file(sdk/cmake/${module}.pc.in ${staging}/${module}.pc @ONLY)
  install(FILES ${staging}/${module}.pc DESTINATION lib/pkgconfig)
endforeach()

install(FILES LICENSE DESTINATION share/doc/opdock)
install(DIRECTORY sdk/licenses DESTINATION share/doc/opdock)

# In a wheel and the GPU archive, the prefix is the folder of the Python package.
if(SKBUILD OR OPDOCK_GPU_ARCHIVE)
  opdock_install_binary(opdock_python_core .)
  install(DIRECTORY sdk/python/opdock/ DESTINATION . PATTERN __pycache__ EXCLUDE)
  install(FILES ${PROJECT_BINARY_DIR}/python/opdock/_ops.pyi DESTINATION .)
endif()
if(OPDOCK_GPU_ARCHIVE)
  include(${CMAKE_CURRENT_LIST_DIR}/gpu-archive.cmake)
endif()
if(SKBUILD)
  configure_file(sdk/cmake/wheel-config.cmake ${staging}/wheel/opdock-config.cmake COPYONLY)
  install(FILES ${staging}/wheel/opdock-config.cmake ${package_directory}/opdock-config-version.cmake
    DESTINATION ${SKBUILD_DATA_DIR}/share/cmake/opdock)
endif()

if(OPDOCK_BUNDLE)
  get_target_property(highway_headers hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(sleef_headers sleef::sleef INTERFACE_INCLUDE_DIRECTORIES)
  install(DIRECTORY ${highway_headers}/hwy DESTINATION include/opdock/bundled
    PATTERN contrib EXCLUDE PATTERN tests EXCLUDE)
  install(FILES ${sleef_headers}/sleef.h DESTINATION include/opdock/bundled)

  find_program(OPDOCK_PATCHELF patchelf REQUIRED)
  install(CODE "
    set(binaries [==[${binaries}]==])
    set(patchelf [==[${OPDOCK_PATCHELF}]==])
    set(strip [==[${CMAKE_STRIP}]==])
    set(nm [==[${CMAKE_NM}]==])
    set(gnu_openmp [==[${OpenMP_gomp_LIBRARY}]==])
    set(symbol_map [==[${staging}/private-symbols]==])
    include([==[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]==])")
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME opdock-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
