# orrery-fuzz: the targets under libFuzzer, which the `fuzz` preset builds.
add_library(orrery_coverage STATIC ${CMAKE_CURRENT_LIST_DIR}/coverage.cpp)
target_compile_options(orrery_coverage PRIVATE -O2 -fno-sanitize=all)
target_link_options(orrery_coverage INTERFACE LINKER:--wrap=__sanitizer_cov_trace_pc)
target_link_libraries(orrery_base PUBLIC orrery_coverage)

add_executable(orrery-fuzz
  ${CMAKE_CURRENT_LIST_DIR}/main.cpp ${PROJECT_SOURCE_DIR}/src/forge/scene.cpp)
add_fuzz_targets(orrery-fuzz)
compile_by_folder(orrery-fuzz)
target_link_libraries(orrery-fuzz PRIVATE orrery::policies ${ORRERY_LIBFUZZER})

foreach(target -fuzz _base _units _questions _grading _models _tools _episode _policies)
  target_compile_options(orrery${target} PRIVATE -fsanitize-coverage=trace-pc)
endforeach()
# Most of a campaign is spent in these. The headers were precompiled without optimisation.
foreach(target orrery_base orrery_units orrery_grading)
  target_compile_options(${target} PRIVATE -O1)
  set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endforeach()
