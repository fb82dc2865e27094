find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(orrery ${sources})
target_link_libraries(orrery PRIVATE orrery::training orrery::forge orrery::scale orrery::server orrery::tools CLI11::CLI11)
use_precompiled_headers(orrery)
compile_by_folder(orrery)
add_dependencies(orrery orrery-catalogue)
# The parser runs once, and is half of this folder's build time when optimised.
set_source_files_properties(command_line.cpp
  PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
