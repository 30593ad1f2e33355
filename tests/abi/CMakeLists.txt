# These targets only give the linter its flags. test_old_plugins.py builds the plugins, with the system's compilers.
add_library(abi_cxx_plugin OBJECT EXCLUDE_FROM_ALL plugins/standard_library.cpp)
target_link_libraries(abi_cxx_plugin PRIVATE opdock::plugin)

add_library(abi_c_plugins OBJECT EXCLUDE_FROM_ALL plugins/device.c plugins/kernel.c plugins/op.c)
target_link_libraries(abi_c_plugins PRIVATE opdock::plugin)
