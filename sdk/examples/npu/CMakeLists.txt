cmake_minimum_required(VERSION 3.25)
project(npu LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(opdock REQUIRED)
endif()
find_package(Threads REQUIRED)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
opdock_add_plugin(npu SOURCES chip.c device.c ${kernels})
target_link_libraries(opdock_npu PRIVATE Threads::Threads)
