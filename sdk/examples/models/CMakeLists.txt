cmake_minimum_required(VERSION 3.25)
project(models LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(opdock REQUIRED)
endif()
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_library(model_host OBJECT host.cpp)
target_link_libraries(model_host PUBLIC opdock::opdock nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)

foreach(model resnet gpt2)
  add_executable(opdock-${model} ${model}.cpp)
  target_link_libraries(opdock-${model} PRIVATE model_host)
endforeach()
