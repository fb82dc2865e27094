# What Python tools and execute_code run on. scripts/install-python installs it on first use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - matplotlib-base=3.10
  - pandas=2.3
  - rdkit=2025.09
  - sympy=1.14
  # Published toolkits call numpy.trapz and scipy.special.sph_harm, which later versions lack.
  - numpy=2.3
  - scipy=1.16
