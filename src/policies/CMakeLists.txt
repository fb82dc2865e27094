orrery_library(policies WHOLE PUBLIC orrery::episode)
