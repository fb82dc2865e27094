# Reading the libraries' headers and filling in their templates takes longer than compiling most of
# our files. So the headers are precompiled, and the files of a folder are compiled as one.
set(common_headers
  <algorithm> <array> <chrono> <condition_variable> <expected> <filesystem> <functional> <map>
  <memory> <mutex> <optional> <ranges> <set> <span> <stop_token> <string> <thread> <unordered_map>
  <variant> <vector> <boost/json/value.hpp> <fmt/format.h> <fmt/ranges.h>)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(orrery_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(orrery_precompiled PRIVATE Boost::json fmt::fmt)
target_precompile_headers(orrery_precompiled PRIVATE ${common_headers})

# compile_by_folder(TARGET). Names that a file keeps to itself must differ from its neighbours'.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
    cmake_path(REMOVE_FILENAME folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(use_precompiled_headers target)
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  endif()
  # Programs would otherwise get -fPIE, and the headers were compiled with -fPIC.
  target_compile_options(${target} PRIVATE -fPIC)
  target_precompile_headers(${target} REUSE_FROM orrery_precompiled)
endfunction()
