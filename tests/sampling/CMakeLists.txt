opdock_add_test(sampling_test SOURCES sampling_test.cpp LIBRARIES opdock::opdock)
