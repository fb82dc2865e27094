orrery_library(models PUBLIC orrery::questions)
