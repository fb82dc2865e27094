find_package(Parquet REQUIRED)

add_executable(orrery-parquet main.cpp)
target_link_libraries(orrery-parquet PRIVATE orrery::base Parquet::parquet_shared)
