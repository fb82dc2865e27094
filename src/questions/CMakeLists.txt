find_package(libjpeg-turbo REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zlib-ng REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)

orrery_library(questions
  PUBLIC orrery::base
  PRIVATE libjpeg-turbo::turbojpeg PNG::PNG ZLIB::ZLIB zlib-ng::zlib ${EXIF_LIBRARY})
# Whatever reads datasets starts this program.
add_dependencies(orrery_questions orrery-parquet)
