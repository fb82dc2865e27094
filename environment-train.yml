# What orrery-trainer runs on. scripts/install-trainer installs it on first use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
