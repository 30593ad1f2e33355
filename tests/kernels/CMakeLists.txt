add_library(test_operands OBJECT operands.cpp)
target_link_libraries(test_operands PUBLIC opdock::opdock GTest::gtest)

opdock_add_test(kernels_test EACH_ISA
  SOURCES copy_test.cpp loop_test.cpp normalisation_test.cpp range_test.cpp reduction_test.cpp
  LIBRARIES opdock::opdock test_operands)
set_target_properties(kernels_test PROPERTIES UNITY_BUILD ON)
