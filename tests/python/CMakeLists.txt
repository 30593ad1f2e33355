if(OPDOCK_PYTHON)
  add_subdirectory(binding/plugin)
endif()
