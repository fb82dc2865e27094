orrery_library(tools PUBLIC orrery::questions orrery::store orrery::units)

# Workers are started by this program.
add_dependencies(orrery_tools orrery-sandbox)
