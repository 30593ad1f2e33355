opdock_add_test(opgen_test SOURCES mistakes_test.cpp output_test.cpp LIBRARIES opgen_lib fmt::fmt)

# An outside pack, generated and then compiled into a test that stands in for libopdock.
get_property(built_in GLOBAL PROPERTY OPDOCK_BUILT_IN_OPS)
opdock_generate_ops(specimen DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} PREFIX specimen FILES specimen/tools.yaml IMPORTS ${built_in})
add_dependencies(generated specimen_generated)

opdock_add_test(opgen_generated_code_test SOURCES generated_code_test.cpp specimen/kernel.c LIBRARIES opdock::plugin)
opdock_add_registering_sources(opgen_generated_code_test NAME specimen
  SOURCES ${specimen_DEFINITIONS} SIMD_SOURCES ${specimen_BLOCKS})
target_include_directories(opgen_generated_code_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
add_dependencies(opgen_generated_code_test specimen_generated)
