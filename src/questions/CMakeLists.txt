orrery_library(questions PUBLIC orrery::base)
