orrery_library(grading PUBLIC orrery::questions PRIVATE orrery::units)
