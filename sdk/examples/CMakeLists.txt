add_executable(opdock-tour tour.cpp)
target_link_libraries(opdock-tour PRIVATE opdock::opdock)
add_dependencies(opdock-tour plugins)
add_dependencies(demo opdock-tour)

add_executable(opdock-hello hello.c)
target_link_libraries(opdock-hello PRIVATE opdock::opdock)
add_dependencies(opdock-hello plugins)
