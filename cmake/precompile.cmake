# Reading these headers takes longer than compiling most of our files, so it is done once.
set(common_headers
  <algorithm> <array> <chrono> <condition_variable> <expected> <filesystem> <functional> <map>
  <memory> <mutex> <optional> <ranges> <set> <span> <stop_token> <string> <thread> <unordered_map>
  <variant> <vector> <boost/json/value.hpp> <fmt/format.h> <fmt/ranges.h>)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(orrery_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(orrery_precompiled PRIVATE Boost::json fmt::fmt)
target_precompile_headers(orrery_precompiled PRIVATE ${common_headers})

# scripts/lint precompiles the same headers for clang-tidy.
list(TRANSFORM common_headers PREPEND "#include " OUTPUT_VARIABLE includes)
list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/tidy-src.hpp CONTENT "${includes}\n")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/tidy-toolkits.hpp
  CONTENT "#include <Eigen/Core>\n${includes}\n")

function(use_precompiled_headers target)
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  endif()
  # Programs would otherwise get -fPIE, and the headers were compiled with -fPIC.
  target_compile_options(${target} PRIVATE -fPIC)
  target_precompile_headers(${target} REUSE_FROM orrery_precompiled)
endfunction()
