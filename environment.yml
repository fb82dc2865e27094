# What `orrery` stands on. scripts/run installs it into build/env, with environment-compiler.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cli11=2.7
  - cpp-httplib=0.43
  - fmt=12.2
  # The Boost that RDKit was built with.
  - libboost-devel=1.86
  - libcurl=8.23
  - libexif=0.6
  - libjpeg-turbo=3
  - libparquet=25.0
  - libpng=1.6
  - libseccomp=2.6
  - libsqlite=3.54
  - libutf8proc=2.11
  - openssl=3
  - simdutf=8.2
  - tomlplusplus=3.3
  - zlib=1.3
  - zlib-ng=2.3
  # What the scientific tools stand on.
  - eigen=5.0.1
  - font-ttf-dejavu-sans-mono
  - gemmi=0.7.5
  - librdkit-dev=2025.09.2
  - libopenblas=0.3
  - libxraylib=4
  - plplot=5.15
  - spglib=2.7
  - symengine=0.14
  - tblite=0.7
  # Programs that orrery starts.
  - huggingface_hub=1.32
  - python=3.13
  - libvips=8.18
  - llama.cpp 9222.* cpu*
