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
set_property(SOURCE environment.cpp PROPERTY COMPILE_DEFINITIONS
  ORRERY_PROGRAMS="${bundled_programs}" ORRERY_PROJECT="${project_files}")
# GCC 16 sees a null buffer inside fmt's writer of exponents.
target_compile_options(orrery_base PRIVATE -Wno-array-bounds)
