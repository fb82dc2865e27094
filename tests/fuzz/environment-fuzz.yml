# libFuzzer, for tests/fuzz/run.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - compiler-rt23_linux-64
