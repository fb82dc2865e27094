orrery_library(units PUBLIC orrery::base)
