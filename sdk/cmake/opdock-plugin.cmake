# Building plugins, inside opdock's tree and outside it. See docs/plugins.md.

set_property(GLOBAL PROPERTY OPDOCK_CMAKE_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
set(OPDOCK_ISAS baseline avx2 avx512 CACHE STRING "The x86-64 instruction sets for which SIMD kernels are compiled")
include(${CMAKE_CURRENT_LIST_DIR}/opdock-gpu.cmake)

# Runs opgen on YAML files. Sets <PREFIX>_DEFINITIONS, <PREFIX>_BLOCKS and <PREFIX>_GPU to the generated sources, and
# makes the target <PACK>_generated. The headers are under <DIRECTORY>/include.
function(opdock_generate_ops pack)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DIRECTORY;PREFIX" "FILES;IMPORTS")
  set(files)
  set(rule_headers)
  set(definitions)
  set(blocks)
  set(gpu)
  set(headers ops.hpp args.hpp args.h formulas.hpp)
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file STEM LAST_ONLY family)
    cmake_path(GET file PARENT_PATH folder)
    file(GLOB beside CONFIGURE_DEPENDS ${folder}/${family}.hpp ${folder}/${family}_formulas.hpp)
    list(APPEND rule_headers ${beside})
    list(APPEND files ${file})
    list(APPEND definitions ${arg_DIRECTORY}/src/${family}_ops.cpp)
    list(APPEND blocks ${arg_DIRECTORY}/src/${family}_blocks.cpp)
    list(APPEND gpu ${arg_DIRECTORY}/src/${family}_gpu.cu)
    list(APPEND headers ops/${family}.hpp args/${family}.hpp)
  endforeach()
  list(TRANSFORM headers PREPEND ${arg_DIRECTORY}/include/${pack}/)
  if(pack STREQUAL opdock)
    list(TRANSFORM blocks REPLACE "_blocks.cpp$" "_lanes.hpp" OUTPUT_VARIABLE lanes)
    list(APPEND headers ${lanes})
  endif()
  list(TRANSFORM arg_IMPORTS PREPEND "--import=" OUTPUT_VARIABLE imports)

  # opgen leaves an unchanged file untouched, so only what a change affects is compiled again.
  add_custom_command(
    OUTPUT ${arg_DIRECTORY}/stamp
    BYPRODUCTS ${headers} ${definitions} ${blocks} ${gpu}
    COMMAND opdock::opgen --pack ${pack} --out ${arg_DIRECTORY} ${imports} ${files}
    COMMAND ${CMAKE_COMMAND} -E touch ${arg_DIRECTORY}/stamp
    DEPENDS opdock::opgen ${files} ${rule_headers} ${arg_IMPORTS}
    COMMENT "Generating the ops of ${pack}"
    VERBATIM)
  add_custom_target(${pack}_generated DEPENDS ${arg_DIRECTORY}/stamp)
  set(${arg_PREFIX}_DEFINITIONS ${definitions} PARENT_SCOPE)
  set(${arg_PREFIX}_BLOCKS ${blocks} PARENT_SCOPE)
  set(${arg_PREFIX}_GPU ${gpu} PARENT_SCOPE)
endfunction()

# Gives a target Highway's headers and SLEEF: the copies in opdock's package, if it has them. Hosts need neither.
function(opdock_use_simd_libraries target)
  # Under a sanitizer Highway would assert, which needs its library.
  target_compile_definitions(${target} PRIVATE HWY_IS_DEBUG_BUILD=0)
  get_property(bundle GLOBAL PROPERTY OPDOCK_BUNDLE_PREFIX)
  if(bundle)
    target_include_directories(${target} SYSTEM PRIVATE ${bundle}/include/opdock/bundled)
    target_link_libraries(${target} PRIVATE ${bundle}/lib/opdock/bundled/libsleef.so.3)
    return()
  endif()
  get_property(hints GLOBAL PROPERTY OPDOCK_DEPENDENCY_HINTS)
  find_package(hwy CONFIG REQUIRED HINTS ${hints})
  find_package(sleef CONFIG REQUIRED HINTS ${hints})
  get_target_property(highway_headers hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(${target} SYSTEM PRIVATE ${highway_headers})
  target_link_libraries(${target} PRIVATE sleef::sleef)
endfunction()

# The function that a source defines is named after its file.
function(opdock_require_distinct_stems target)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "file_${stem}" key)
    if(DEFINED opdock_first_${key})
      message(FATAL_ERROR "${target}: rename one of ${opdock_first_${key}} and ${source}: "
        "files that register kernels need different names, whatever their folders")
    endif()
    set(opdock_first_${key} ${source})
  endforeach()
endfunction()

# Adds sources that each hold one OPDOCK_REGISTER, and the function opdock_register_<NAME> that runs them all. A SIMD
# source is compiled once per instruction set, and only the best one for the machine is registered. With GPU,
# that vendor's compiler takes the sources that end in .cu or .hip.
function(opdock_add_registering_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;MANIFEST;GPU" "SOURCES;SIMD_SOURCES")
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.sources)
  target_sources(${target} PRIVATE ${directory}/register.cpp)
  set(declarations "")
  set(calls "")
  set(simd_calls "")
  opdock_require_distinct_stems(${target} ${arg_SOURCES})
  opdock_require_distinct_stems(${target} ${arg_SIMD_SOURCES})

  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "opdock_register_file_${stem}" function)
    if(arg_GPU AND source MATCHES "\\.(cu|hip)$")
      opdock_add_gpu_source(${target} ${arg_GPU} ${source} -DOPDOCK_REGISTER_FUNCTION=${function})
    else()
      target_sources(${target} PRIVATE ${source})
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS OPDOCK_REGISTER_FUNCTION=${function})
    endif()
    string(APPEND declarations "void ${function}(opdock::Registrar&);\n")
    string(APPEND calls "    ${function}(portable);\n")
  endforeach()

  # Rising order matters. Of an inline function that several objects hold, the linker keeps the first, and that must be
  # one which every machine that reaches it can run.
  set(isas baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(isas baseline avx2 avx512)
    set(unknown ${OPDOCK_ISAS})
    list(REMOVE_ITEM unknown ${isas})
    if(unknown OR NOT OPDOCK_ISAS)
      message(FATAL_ERROR "OPDOCK_ISAS is '${OPDOCK_ISAS}', and must list one or more of '${isas}'")
    endif()
    list(JOIN OPDOCK_ISAS "|" wanted)
    list(FILTER isas INCLUDE REGEX "^(${wanted})$")
  endif()
  set(flags_avx2 -march=x86-64-v3)
  set(flags_avx512 -march=x86-64-v4)
  if(arg_SIMD_SOURCES)
    opdock_use_simd_libraries(${target})
    foreach(isa IN LISTS isas)
      string(TOUPPER ${isa} upper)
      set(branch "    if (opdock_api->cpu_isa() >= OPDOCK_ISA_${upper}) {\n")
      string(APPEND branch "      opdock::Registrar vectorised(registrar, \"${isa}\");\n")
      foreach(source IN LISTS arg_SIMD_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(GET source STEM LAST_ONLY stem)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${directory} OUTPUT_VARIABLE relative)
        string(MAKE_C_IDENTIFIER "opdock_register_${isa}_${stem}" function)
        set(wrapper ${directory}/${stem}.${isa}.cpp)
        file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${relative}\"\n" @ONLY)
        target_sources(${target} PRIVATE ${wrapper})
        set_source_files_properties(${wrapper} PROPERTIES
          COMPILE_OPTIONS "-O2;-ffp-contract=off;-fno-math-errno;${flags_${isa}}"
          COMPILE_DEFINITIONS
            "OPDOCK_ISA=${isa};OPDOCK_REGISTER_FUNCTION=${function};HWY_COMPILE_ONLY_STATIC;HWY_DISABLE_PCLMUL_AES;NDEBUG")
        string(APPEND declarations "void ${function}(opdock::Registrar&);\n")
        string(APPEND branch "      ${function}(vectorised);\n")
      endforeach()
      string(PREPEND simd_calls "${branch}      return;\n    }\n")
    endforeach()
  endif()

  get_property(templates GLOBAL PROPERTY OPDOCK_CMAKE_DIRECTORY)
  configure_file(${templates}/register.cpp.in ${directory}/register.cpp @ONLY)
endfunction()

function(opdock_add_plugin_library target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE opdock::plugin m)
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)  # with no build type, CMake would not optimise
  target_link_options(${target} PRIVATE LINKER:--no-undefined LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON CXX_SCAN_FOR_MODULES OFF)
endfunction()

# A plugin for the device `vendor` alone. Each of KERNELS holds one OPDOCK_REGISTER.
function(opdock_add_gpu_plugin name vendor)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "VERSION;CLAIMS" "KERNELS;SOURCES")
  set(target opdock_${name})
  opdock_add_plugin_library(${target})
  opdock_use_gpu_runtime(${target} ${vendor})
  foreach(source IN LISTS arg_SOURCES)
    if(source MATCHES "\\.(cu|hip)$")
      opdock_add_gpu_source(${target} ${vendor} ${source})
    else()
      target_sources(${target} PRIVATE ${source})
    endif()
  endforeach()
  set(claims "OPDOCK_SERVES_DEVICES(\"${vendor}\")${arg_CLAIMS}")
  opdock_add_registering_sources(${target} NAME ${name} GPU ${vendor} SOURCES ${arg_KERNELS}
    MANIFEST "OPDOCK_PLUGIN(\"${name}\", \"${arg_VERSION}\", ${claims}, opdock_register_${name})")
endfunction()

function(opdock_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "VERSION" "OPS;KERNELS;SIMD_KERNELS;GPU_KERNELS;SOURCES;DEVICES;SERVES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "opdock_add_plugin(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT name MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "opdock_add_plugin(${name}): a name is an ASCII letter, then letters, digits and underscores")
  endif()
  set(target opdock_${name})
  opdock_add_plugin_library(${target} ${arg_SOURCES})
  if(NOT arg_OPS AND NOT arg_KERNELS AND NOT arg_SIMD_KERNELS AND NOT arg_GPU_KERNELS)
    if(arg_VERSION OR arg_DEVICES OR arg_SERVES)
      message(FATAL_ERROR "opdock_add_plugin(${name}): with SOURCES alone, the version and claims go in OPDOCK_PLUGIN")
    endif()
    return()
  endif()
  # Nothing would call an OPDOCK_REGISTER there. With this for its name it does not compile, and the error says why.
  set_property(SOURCE ${arg_SOURCES} APPEND PROPERTY COMPILE_DEFINITIONS
    OPDOCK_REGISTER_FUNCTION=list_this_file_under_KERNELS_not_SOURCES::function)

  if(NOT arg_VERSION)
    set(arg_VERSION ${PROJECT_VERSION})
  endif()
  if(NOT arg_DEVICES)
    set(arg_DEVICES cpu)
  endif()
  list(JOIN arg_DEVICES " " devices)
  set(claims "OPDOCK_SERVES_DEVICES(\"${devices}\")")

  foreach(kind IN ITEMS DEFINITIONS BLOCKS GPU)
    set(pack_${kind} "")  # The caller may have variables of these names.
  endforeach()
  if(arg_OPS)
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.generated)
    get_property(built_in GLOBAL PROPERTY OPDOCK_BUILT_IN_OPS)
    opdock_generate_ops(${name} DIRECTORY ${directory} PREFIX pack FILES ${arg_OPS} IMPORTS ${built_in})
    # Hosts link this to call the pack's ops through typed stubs.
    add_library(${name}_ops INTERFACE)
    target_include_directories(${name}_ops INTERFACE ${directory}/include)
    add_dependencies(${name}_ops ${name}_generated)
    target_link_libraries(${target} PRIVATE ${name}_ops)
    string(APPEND claims " OPDOCK_DEFINES_NAMESPACES(\"${name}\")")
    if(NOT arg_SERVES AND NOT arg_KERNELS AND NOT arg_SIMD_KERNELS AND NOT arg_GPU_KERNELS)
      set(arg_SERVES "${name}::")  # matches no built-in op, so that none of them loads the plugin
    endif()
  endif()
  set(ops_claim "")
  if(arg_SERVES)
    list(JOIN arg_SERVES " " ops)
    string(APPEND claims " OPDOCK_SERVES_OPS(\"${ops}\")")
    set(ops_claim " OPDOCK_SERVES_OPS(\"${ops} ${name}::\")")  # The GPU libraries do not define the namespace.
  endif()

  opdock_add_registering_sources(${target} NAME ${name}
    SOURCES ${pack_DEFINITIONS} ${arg_KERNELS}
    SIMD_SOURCES ${pack_BLOCKS} ${arg_SIMD_KERNELS}
    MANIFEST "OPDOCK_PLUGIN(\"${name}\", \"${arg_VERSION}\", ${claims}, opdock_register_${name})")

  # GPU kernels go into a library per vendor, so that this one loads where their runtimes are missing.
  set(vendors)
  if(pack_GPU OR arg_GPU_KERNELS)
    opdock_find_gpu_vendors(vendors)
  endif()
  foreach(vendor IN LISTS vendors)
    opdock_add_gpu_plugin(${name}_${vendor} ${vendor} VERSION "${arg_VERSION}" CLAIMS "${ops_claim}"
      KERNELS ${pack_GPU} ${arg_GPU_KERNELS})
    target_include_directories(${target}_${vendor} PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
    target_compile_definitions(${target}_${vendor} PRIVATE $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
    if(arg_OPS)
      target_link_libraries(${target}_${vendor} PRIVATE ${name}_ops)
    endif()
  endforeach()
endfunction()
