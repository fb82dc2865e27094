find_package(simdutf REQUIRED)

orrery_library(tools PUBLIC orrery::questions orrery::store orrery::units PRIVATE simdutf::simdutf)

# Workers are started by this program.
add_dependencies(orrery_tools orrery-sandbox)
