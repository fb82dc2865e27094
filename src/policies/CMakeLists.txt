orrery_library(policies PUBLIC orrery::episode)
