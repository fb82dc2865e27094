orrery_library(episode PUBLIC orrery::models orrery::grading orrery::tools)
