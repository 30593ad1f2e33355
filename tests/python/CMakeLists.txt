add_subdirectory(command/plugins)
if(OPDOCK_PYTHON)
  add_subdirectory(binding/plugin)
endif()
