find_package(Eigen3 REQUIRED)
find_package(ZLIB REQUIRED)

orrery_library(training PUBLIC orrery::search PRIVATE orrery::forge Eigen3::Eigen ZLIB::ZLIB)
# At -O0, fmt's optimisation pragma outlives a precompiled header, and breaks Eigen's intrinsics.
set_source_files_properties(regression.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  SKIP_UNITY_BUILD_INCLUSION ON)
