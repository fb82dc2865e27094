orrery_library(scale PUBLIC orrery::evaluation)
set_source_files_properties(driver.cpp
  PROPERTIES COMPILE_DEFINITIONS ORRERY_SOURCE="${PROJECT_SOURCE_DIR}")
