# The conda package. scripts/package adds the requirements from the environment files, and builds it.
package:
  name: orrery
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - export CXXFLAGS="-isystem $PREFIX/include" LDFLAGS="-L$PREFIX/lib -Wl,-rpath-link,$PREFIX/lib"
    - cmake -S . -B build -G Ninja -DORRERY_PACKAGE=ON
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2
      -DCMAKE_CXX_COMPILER="$BUILD_PREFIX/bin/g++"
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build build --parallel "$(nproc)" --target install

tests:
  - script:
      - orrery tools show molar_mass

about:
  summary: Answers hard science questions with a team of models and scientific tools
  license: Apache-2.0
  license_file: LICENSE
