find_library(SECCOMP_LIBRARY seccomp REQUIRED)

# Python loads the library, so it carries its own C++ runtime and no sanitizer.
add_compile_options(-fno-sanitize=all -fvisibility=hidden)
add_link_options(-fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
include_directories(${PROJECT_SOURCE_DIR}/src)

add_library(orrery-confine SHARED launch.cpp mounts.cpp privileges.cpp watch.cpp)
target_link_libraries(orrery-confine PRIVATE ${SECCOMP_LIBRARY})
set_target_properties(orrery-confine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(orrery-sandbox main.cpp)
target_link_libraries(orrery-sandbox PRIVATE orrery-confine)
