# The cluster of the tests marked `ray`. Ray itself comes from PyPI, where it is newest: see scripts/test.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
