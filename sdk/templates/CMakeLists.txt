# Each folder here is a working project named `acme`, which `opdock new` copies under another name. This target only
# gives the linter its flags; the tutorials' tests build the projects.
add_library(opdock_templates OBJECT EXCLUDE_FROM_ALL device/device.c kernel/kernel.cpp)
target_link_libraries(opdock_templates PRIVATE opdock::plugin)
target_compile_definitions(opdock_templates PRIVATE OPDOCK_REGISTER_FUNCTION=register_kernels)
