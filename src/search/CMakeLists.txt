find_package(ZLIB REQUIRED)

orrery_library(search PUBLIC orrery::evaluation PRIVATE ZLIB::ZLIB)
