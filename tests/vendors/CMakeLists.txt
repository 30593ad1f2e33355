opdock_add_test(vendors_test SOURCES architectures_test.cpp gemm_alignment_test.cpp LIBRARIES opdock::plugin)
target_include_directories(vendors_test PRIVATE ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/plugins/gpu)
