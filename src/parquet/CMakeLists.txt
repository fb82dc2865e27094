find_package(Parquet REQUIRED)
find_package(simdutf REQUIRED)

add_executable(orrery-parquet main.cpp)
target_link_libraries(orrery-parquet PRIVATE orrery::base Parquet::parquet_shared simdutf::simdutf)
