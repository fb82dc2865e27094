find_package(ZLIB REQUIRED)

orrery_library(evaluation PUBLIC orrery::policies PRIVATE ZLIB::ZLIB)
