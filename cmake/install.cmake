# Where orrery finds the programs that it starts, and the project's files. Relative paths start at
# its own folder, so that a package works in any environment.
if(NOT ORRERY_PACKAGE)
  set(bundled_programs ${ORRERY_PREFIX}/bin)
  set(project_files ${PROJECT_SOURCE_DIR})
  return()
endif()
set(bundled_programs ../../bin)
set(project_files ../../share/orrery)

set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
install(DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ DESTINATION libexec/orrery USE_SOURCE_PERMISSIONS)
file(CREATE_LINK ../libexec/orrery/orrery ${PROJECT_BINARY_DIR}/orrery SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/orrery DESTINATION bin)

# What Python tools and the trainer are set up from, when they are first used.
install(DIRECTORY python trainer docs DESTINATION share/orrery PATTERN __pycache__ EXCLUDE)
install(PROGRAMS scripts/common.sh scripts/install-python scripts/install-trainer
  DESTINATION share/orrery/scripts)
install(FILES environment-compiler.yml environment-python.yml environment-train.yml
  DESTINATION share/orrery)
