find_package(libjpeg-turbo REQUIRED)
find_package(PNG REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)

orrery_library(questions
  PUBLIC orrery::base
  PRIVATE libjpeg-turbo::turbojpeg PNG::PNG ${EXIF_LIBRARY})
