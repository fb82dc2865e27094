cmake_minimum_required(VERSION 4.4)
set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/recipe.yaml)
file(STRINGS packaging/recipe.yaml version_line REGEX "^  version: ([0-9.]+)$")
project(orrery VERSION ${CMAKE_MATCH_1} LANGUAGES CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Orrery needs GCC 16, which scripts/run installs.")
endif()

option(ORRERY_PACKAGE "Build for installing into a conda environment" OFF)
option(CMAKE_UNITY_BUILD "Compile a folder at a time: builds take half as long, and edits longer" ON)
option(ORRERY_TESTS "Build the tests" OFF)
set(ORRERY_WORKER_FROM "" CACHE PATH "Another build's programs, whose native tools this one uses")
set(ORRERY_PREFIX "${CMAKE_PREFIX_PATH}" CACHE PATH "Environment with the programs that orrery starts")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH ${ORRERY_PREFIX}/lib)
# Designated initializers may leave fields at their defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# Or position-independent code could not inline its own functions.
add_compile_options(-fno-semantic-interposition)

find_package(Boost CONFIG REQUIRED COMPONENTS json)
find_package(fmt REQUIRED)

include(cmake/install.cmake)
include(cmake/compile_once.cmake)

# orrery_library(NAME [WHOLE] [PUBLIC target...] [PRIVATE target...]): the sources under this folder.
# WHOLE also links the files that nothing refers to: see base/registry.hpp.
function(orrery_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WHOLE "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(orrery_${name} STATIC ${sources})
  add_library(orrery::${name} ALIAS orrery_${name})
  set_property(GLOBAL APPEND PROPERTY orrery_libraries orrery::${name})
  target_include_directories(orrery_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(orrery_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_WHOLE)
    target_link_libraries(orrery_${name} INTERFACE $<TARGET_OBJECTS:orrery_${name}>)
  endif()
  use_precompiled_headers(orrery_${name})
  compile_by_folder(orrery_${name})
endfunction()

# A folder includes only folders listed before it.
foreach(folder base confine units questions parquet grading store models tools episode policies
    evaluation scale search forge training server cli)
  add_subdirectory(src/${folder})
endforeach()
if(ORRERY_WORKER_FROM)
  set(worker ${ORRERY_WORKER_FROM}/orrery-toolkits)
  add_custom_target(orrery-catalogue COMMAND cp -ru ${worker} ${worker}.json
    ${ORRERY_WORKER_FROM}/orrery-modules ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
else()
  add_subdirectory(toolkits)
endif()

if(ORRERY_TESTS)
  add_subdirectory(tests)
endif()
