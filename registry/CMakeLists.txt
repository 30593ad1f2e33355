file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(opdock SHARED ${sources})
add_library(opdock::opdock ALIAS opdock)
set_target_properties(opdock PROPERTIES SOVERSION 1)
target_include_directories(opdock PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(opdock PRIVATE BOOST_DLL_USE_STD_FS OPDOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(opdock
  PUBLIC opdock::plugin
  PRIVATE opdock_opdefs Boost::headers dlpack::dlpack nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# nodelete: threads and tensors may outlive a host's dlclose.
target_link_options(opdock PRIVATE
  LINKER:--no-undefined LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
