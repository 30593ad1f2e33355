# Compiling for GPUs, inside opdock's tree and outside it. See docs/gpu.md.
#
# The compilers run as custom commands. CMake's own CUDA and HIP languages cannot be enabled from a function, take
# seconds to probe, and cannot link Debian's HIP objects with another compiler's.

foreach(vendor IN ITEMS CUDA HIP)
  set(choice AUTO)
  if(DEFINED ENV{OPDOCK_${vendor}})
    set(choice $ENV{OPDOCK_${vendor}})
  endif()
  set(OPDOCK_${vendor} ${choice} CACHE STRING "Build for ${vendor}: ON, OFF, or AUTO if its compiler is found")
  set(OPDOCK_${vendor}_FLAGS "" CACHE STRING "Further flags for the ${vendor} compiler")
endforeach()

# Sets `result` to those of "cuda" and "hip" that are wanted and can be built.
function(opdock_find_gpu_vendors result)
  set(vendors)
  if(OPDOCK_CUDA)
    find_package(CUDAToolkit 13.0 QUIET)
    if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cudart_static)
      list(APPEND vendors cuda)
      set_property(GLOBAL PROPERTY OPDOCK_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
    elseif(NOT OPDOCK_CUDA STREQUAL AUTO)
      message(FATAL_ERROR "OPDOCK_CUDA is ${OPDOCK_CUDA}, but there is no nvcc of CUDA 13 or later. "
        "Put it on PATH, or set CUDAToolkit_ROOT.")
    endif()
  endif()
  if(OPDOCK_HIP)
    find_program(OPDOCK_HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
    get_filename_component(rocm ${OPDOCK_HIPCC}/../.. ABSOLUTE)
    set(where HINTS ${rocm} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    find_path(OPDOCK_HIP_INCLUDE hip/hip_runtime_api.h PATH_SUFFIXES include ${where})
    find_library(OPDOCK_HIP_LIBRARY amdhip64 PATH_SUFFIXES lib lib64 lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu ${where})
    if(OPDOCK_HIPCC AND OPDOCK_HIP_INCLUDE AND OPDOCK_HIP_LIBRARY)
      list(APPEND vendors hip)
    elseif(NOT OPDOCK_HIP STREQUAL AUTO)
      message(FATAL_ERROR "OPDOCK_HIP is ${OPDOCK_HIP}, but there is no hipcc with HIP's headers and library. "
        "Put it on PATH, or set ROCM_PATH.")
    endif()
  endif()
  set(${result} ${vendors} PARENT_SCOPE)
endfunction()

# Sets `result` to the vendor's compiler and its flags. Operators are never fused, so that results match the CPU's.
function(opdock_gpu_compiler result vendor)
  if(vendor STREQUAL cuda)
    get_property(nvcc GLOBAL PROPERTY OPDOCK_NVCC)
    set(command ${nvcc} -ccbin ${CMAKE_CXX_COMPILER} -x cu --expt-relaxed-constexpr --fmad=false
      -Xcompiler=-fPIC,-fvisibility=hidden,-fvisibility-inlines-hidden)
    foreach(architecture IN LISTS OPDOCK_CUDA_ARCHITECTURES)
      if(NOT architecture MATCHES "^([0-9]+)(-real|-virtual)?$")
        message(FATAL_ERROR "OPDOCK_CUDA_ARCHITECTURES has '${architecture}', not one like 90, 90-real or 90-virtual")
      endif()
      if(NOT CMAKE_MATCH_2 STREQUAL -virtual)
        list(APPEND command --generate-code=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
      endif()
      if(NOT CMAKE_MATCH_2 STREQUAL -real)
        list(APPEND command --generate-code=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
      endif()
    endforeach()
    set(strict --Werror=all-warnings)
  else()
    list(TRANSFORM OPDOCK_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
    set(command ${OPDOCK_HIPCC} ${architectures} -x hip -ffp-contract=off
      -fPIC -fvisibility=hidden -fvisibility-inlines-hidden)
    set(strict -Werror)
  endif()
  string(TOUPPER ${vendor} upper)
  if(NOT OPDOCK_${upper}_ARCHITECTURES)
    message(FATAL_ERROR "OPDOCK_${upper}_ARCHITECTURES is empty")
  endif()
  if(CMAKE_COMPILE_WARNING_AS_ERROR)
    list(APPEND command ${strict})
  endif()
  separate_arguments(flags UNIX_COMMAND "${OPDOCK_${upper}_FLAGS}")
  set(${result} ${command} -std=c++20 -O3 -DNDEBUG ${flags} PARENT_SCOPE)
endfunction()

# Compiles `source` into `target`, with that target's include folders and definitions. Further arguments are flags.
function(opdock_add_gpu_source target vendor source)
  opdock_gpu_compiler(compiler ${vendor})
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source STEM LAST_ONLY stem)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.objects/${folder})
  file(MAKE_DIRECTORY ${directory})
  set(object ${directory}/${stem}.o)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  # ccache must go by the files read: the preprocessor's output shows only the host's or the device's side of each.
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1 ${CMAKE_CXX_COMPILER_LAUNCHER} ${compiler} ${ARGN}
      "-I$<JOIN:${includes},;-I>" "-D$<JOIN:${definitions},;-D>" -MD -MT ${object} -MF ${object}.d
      -c ${source} -o ${object}
    DEPENDS ${source} $<TARGET_NAME_IF_EXISTS:opdock_generated>
    DEPFILE ${object}.d
    COMMENT "Compiling ${folder}/${stem} for ${vendor}"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${object})
endfunction()

# Links `target` with the vendor's runtime, and lets its plain C++ sources call that.
function(opdock_use_gpu_runtime target vendor)
  string(TOUPPER ${vendor} upper)
  target_compile_definitions(${target} PRIVATE OPDOCK_GPU_${upper} OPDOCK_GPU_DEVICE="${vendor}")
  if(vendor STREQUAL cuda)
    target_link_libraries(${target} PRIVATE CUDA::cudart_static)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,libcudart_static.a)
  else()
    # Last, because on Debian this is /usr/include, which must not hide the C library of a compiler that has its own.
    target_compile_options(${target} PRIVATE "SHELL:-idirafter ${OPDOCK_HIP_INCLUDE}" -D__HIP_PLATFORM_AMD__)
    # As a flag it adds no run path. One to the system's folder would bring in that C++ library, whatever the compiler's.
    string(REGEX REPLACE "^/usr/lib" "-Wl,\\0" library ${OPDOCK_HIP_LIBRARY})
    target_link_libraries(${target} PRIVATE ${library})
  endif()
endfunction()
