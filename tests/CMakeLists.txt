find_package(GTest REQUIRED)

get_property(libraries GLOBAL PROPERTY orrery_libraries)

# The fuzz targets, and the parsers that they take from the toolkits and the trainer.
function(add_fuzz_targets program)
  set(sources tests/fuzz/targets toolkits/common/elements toolkits/common/formula
    toolkits/common/syntax trainer/plan/files trainer/plan/json trainer/plan/tensor_header)
  list(TRANSFORM sources REPLACE .+ ${PROJECT_SOURCE_DIR}/\\0.cpp)
  target_sources(${program} PRIVATE ${sources})
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/trainer)
  target_compile_definitions(${program} PRIVATE
    FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds.toml")
endfunction()
if(ORRERY_LIBFUZZER)
  include(fuzz/engine/engine.cmake)
  return()
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp fuzz/*_test.cpp)
add_executable(orrery-unit-tests ${unit_tests})
add_fuzz_targets(orrery-unit-tests)
target_link_libraries(orrery-unit-tests PRIVATE ${libraries} GTest::gtest_main)
target_compile_definitions(orrery-unit-tests PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
compile_by_folder(orrery-unit-tests)
target_compile_options(orrery-unit-tests PRIVATE -O0)

# drivers/NAME.cpp is a small program through which end-to-end tests reach a library directly.
file(GLOB drivers CONFIGURE_DEPENDS drivers/*.cpp)
foreach(driver ${drivers})
  cmake_path(GET driver STEM name)
  add_executable(drive-${name} ${driver})
  target_link_libraries(drive-${name} PRIVATE ${libraries})
  use_precompiled_headers(drive-${name})
endforeach()
