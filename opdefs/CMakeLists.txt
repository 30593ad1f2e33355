file(GLOB families CONFIGURE_DEPENDS *.yaml)
set_property(GLOBAL PROPERTY OPDOCK_BUILT_IN_OPS ${families})
opdock_generate_ops(opdock DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} PREFIX built_in FILES ${families})
add_dependencies(opdock_sdk opdock_generated)
set(OPDOCK_BUILT_IN_BLOCKS ${built_in_BLOCKS} PARENT_SCOPE)
set(OPDOCK_BUILT_IN_GPU ${built_in_GPU} PARENT_SCOPE)

# Linked into libopdock, which registers it as it would an outside pack.
add_library(opdock_opdefs OBJECT)
target_link_libraries(opdock_opdefs PRIVATE opdock::plugin)
opdock_add_registering_sources(opdock_opdefs NAME opdock SOURCES ${built_in_DEFINITIONS})
# Each op of these families makes several calls, beside which its own code takes no time.
list(FILTER built_in_DEFINITIONS INCLUDE REGEX "/(distributions|initializers|sparse_construction)_ops\\.cpp$")
set_source_files_properties(${built_in_DEFINITIONS} PROPERTIES COMPILE_OPTIONS -Os)
