find_package(simdutf REQUIRED)

orrery_library(tools PUBLIC orrery::questions orrery::store orrery::units PRIVATE simdutf::simdutf)

# Workers are started by this program, and Python is run from the checkout.
add_dependencies(orrery_tools orrery-sandbox)
set_source_files_properties(sandbox/python_host.cpp
  PROPERTIES COMPILE_DEFINITIONS ORRERY_SOURCE="${PROJECT_SOURCE_DIR}")
