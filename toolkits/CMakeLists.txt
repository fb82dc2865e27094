find_package(Eigen3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_path(GEMMI_INCLUDE gemmi/elem.hpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(orrery-toolkits ${sources})
target_include_directories(orrery-toolkits PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(orrery-toolkits SYSTEM PRIVATE ${GEMMI_INCLUDE})
use_precompiled_headers(orrery-toolkits)
# A worker starts for every task, so it loads only the libraries that it calls. Unless stdc++ comes
# first, the linker takes its templates from any file of ours, and with them libcurl.
target_link_libraries(orrery-toolkits PRIVATE stdc++ orrery::tools Eigen3::Eigen SQLite3::SQLite3)
target_link_options(orrery-toolkits PRIVATE LINKER:--as-needed)

# orrery reads the tools from this file, and so need not start the worker to list them.
set(catalogue ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/orrery-toolkits.json)
add_custom_command(OUTPUT ${catalogue} COMMAND orrery-toolkits ${catalogue} DEPENDS orrery-toolkits)
add_custom_target(orrery-catalogue ALL DEPENDS ${catalogue})

# At -O0, fmt's optimisation pragma outlives a precompiled header, and breaks Eigen's intrinsics.
set_source_files_properties(maths/linear_algebra.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
