opdock_add_test(files_test SOURCES files_test.cpp LIBRARIES opdock::opdock)
