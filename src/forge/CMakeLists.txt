orrery_library(forge PUBLIC orrery::evaluation)
