find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdutf REQUIRED)
find_package(tomlplusplus REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

embed_files(${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp data prompts web)
orrery_library(base
  PUBLIC Boost::json fmt::fmt
  PRIVATE CURL::libcurl OpenSSL::Crypto simdutf::simdutf tomlplusplus::tomlplusplus)
target_sources(orrery_base PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_compile_definitions(orrery_base PUBLIC ORRERY_VERSION="${PROJECT_VERSION}")
set_source_files_properties(environment.cpp
  PROPERTIES COMPILE_DEFINITIONS ORRERY_PREFIX="${ORRERY_PREFIX}")
