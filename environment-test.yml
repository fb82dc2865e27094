# What scripts/test adds to environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gtest=1.18
  - mcp=1.28
  - numpy=2
  - pillow
  - pyarrow-core=25.0
  - pint=0.25
  - pytest
  - pytest-xdist
  - sympy=1.14
