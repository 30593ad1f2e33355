cmake_minimum_required(VERSION 3.25)
project(distance VERSION 1.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(opdock REQUIRED)
endif()

opdock_add_plugin(distance KERNELS fuser.cpp SERVES sub)
