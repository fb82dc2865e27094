find_package(Eigen3 REQUIRED)
find_package(SQLite3 REQUIRED)

add_library(orrery_toolkit INTERFACE)
target_include_directories(orrery_toolkit INTERFACE ${PROJECT_SOURCE_DIR})
# A worker starts for every task, so it loads only the libraries that it calls. Unless stdc++ comes
# first, the linker takes its templates from any file of ours, and with them libcurl.
target_link_libraries(orrery_toolkit INTERFACE stdc++ orrery::tools Eigen3::Eigen)
target_link_options(orrery_toolkit INTERFACE LINKER:--as-needed)
target_compile_options(orrery_toolkit INTERFACE -fPIC)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(orrery-toolkits)
set_target_properties(orrery-toolkits PROPERTIES ENABLE_EXPORTS ON DEFINE_SYMBOL "")
target_link_libraries(orrery-toolkits PRIVATE orrery_toolkit SQLite3::SQLite3)
# Eigen is first: at -O0, fmt's optimisation pragma would break its intrinsics.
target_precompile_headers(orrery-toolkits PRIVATE <Eigen/Core> ${common_headers} common/eigen_wire.hpp)

# toolkit_module(FOLDER LIBRARY...): tools that stand on a large library. The worker loads them
# when one is first called.
set(module_folder ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/orrery-modules)
file(MAKE_DIRECTORY ${module_folder})
macro(toolkit_module folder)
  get_filename_component(name ${folder} NAME)
  file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM sources ${module_sources})
  add_library(${name} MODULE ${module_sources})
  set_target_properties(${name} PROPERTIES
    PREFIX "" DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY ${module_folder})
  target_link_libraries(${name} PRIVATE orrery_toolkit ${ARGN})
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${name} REUSE_FROM orrery-toolkits)
  endif()
  compile_by_folder(${name})
  list(APPEND modules ${name})
endmacro()

file(GLOB library_lists CONFIGURE_DEPENDS */libraries.cmake)
foreach(library_list ${library_lists})
  include(${library_list})
endforeach()
target_sources(orrery-toolkits PRIVATE ${sources})
compile_by_folder(orrery-toolkits)

# orrery reads the tools from this file, and so need not start the worker to list them.
set(catalogue ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/orrery-toolkits.json)
add_custom_command(OUTPUT ${catalogue} COMMAND orrery-toolkits ${catalogue}
  DEPENDS orrery-toolkits ${modules})
add_custom_target(orrery-catalogue ALL DEPENDS ${catalogue})
