find_package(SQLite3 REQUIRED)

orrery_library(store PUBLIC orrery::base PRIVATE SQLite3::SQLite3)
