# What scripts/test adds to environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - astropy-base
  - biopython
  - gtest=1.18
  - mcp=1.28
  - numpy=2
  - openai
  - pillow
  - pyarrow-core=25.0
  - pint=0.26
  - playwright=1.58
  - playwright-python=1.58
  - pymatgen-core
  - pytest
  - pytest-xdist
  - rdkit=2025.09.2
  - scipy
  - sympy=1.14
