# What scripts/lint adds to environment.yml and environment-test.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22.1
  - clang-tools=22.1
  - mypy
  - ruff
