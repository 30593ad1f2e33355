opdock_add_test(formula_test EACH_ISA SOURCES block_test.cpp float_test.cpp integer_test.cpp lane_test.cpp LIBRARIES opdock::opdock)

add_executable(opdock-accuracy accuracy.cpp)
target_link_libraries(opdock-accuracy PRIVATE opdock::opdock CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(opdock-accuracy PRIVATE -fno-trapping-math)  # lets the sweep's comparisons vectorise
set_target_properties(opdock-accuracy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(opdock-accuracy plugins)
foreach(isa IN ITEMS baseline avx2 avx512)
  add_test(NAME accuracy.${isa} COMMAND opdock-accuracy)
  set_tests_properties(accuracy.${isa} PROPERTIES ENVIRONMENT OPDOCK_ISA=${isa})
endforeach()
