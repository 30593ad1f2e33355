add_library(matmul_reference OBJECT reference.cpp)
target_include_directories(matmul_reference PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(matmul_reference PUBLIC test_operands)

opdock_add_test(matmul_cpu_test EACH_ISA SOURCES cpu_test.cpp batched_product_test.cpp
  LIBRARIES opdock::opdock matmul_reference test_operands)
target_compile_definitions(matmul_cpu_test PRIVATE CPU_PLUGIN="$<TARGET_FILE:opdock_cpu>")

if(OPDOCK_ONEDNN)
  opdock_add_test(matmul_onednn_test SOURCES onednn_test.cpp LIBRARIES opdock::opdock matmul_reference test_operands)
  # On the baseline the plugin serves float32 on any processor. It must overrule the request for narrower arithmetic.
  set_tests_properties(matmul_onednn_test PROPERTIES ENVIRONMENT "OPDOCK_ISA=baseline;ONEDNN_DEFAULT_FPMATH_MODE=ANY")
endif()
