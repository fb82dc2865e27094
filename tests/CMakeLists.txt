find_package(GTest REQUIRED)

get_property(libraries GLOBAL PROPERTY orrery_libraries)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(orrery-unit-tests ${unit_tests})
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
