orrery_library(grading PUBLIC orrery::questions)
