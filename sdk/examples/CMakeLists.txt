add_executable(opdock-tour tour.cpp)
target_link_libraries(opdock-tour PRIVATE opdock::opdock)
add_dependencies(opdock-tour plugins)
add_dependencies(demo opdock-tour)

add_executable(opdock-hello hello.c)
target_link_libraries(opdock-hello PRIVATE opdock::opdock)
add_dependencies(opdock-hello plugins)

add_executable(opdock-replay replay.c)
target_link_libraries(opdock-replay PRIVATE opdock::opdock)
add_dependencies(opdock-replay plugins)

add_subdirectory(models)
add_dependencies(model_host plugins)

# The example plugins stay out of the folder in which plugins are discovered.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_subdirectory(distance)
add_subdirectory(npu)
add_subdirectory(swiglu)
add_dependencies(generated fused_generated)
