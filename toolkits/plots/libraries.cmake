find_package(PkgConfig REQUIRED)
pkg_check_modules(PLOTTING REQUIRED IMPORTED_TARGET plplot cairo libpng)
toolkit_module(plots PkgConfig::PLOTTING)
