find_library(symengine_library symengine REQUIRED)
find_library(flint_library flint REQUIRED)
find_library(gmp_library gmp REQUIRED)
toolkit_module(maths/symbolic ${symengine_library} ${flint_library} ${gmp_library})
# SymEngine's headers include <ciso646>, which warns that it is obsolete.
target_compile_options(symbolic PRIVATE -Wno-cpp)
