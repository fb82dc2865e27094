orrery_library(scale PUBLIC orrery::evaluation)
