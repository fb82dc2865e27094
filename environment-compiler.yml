# What compiles Orrery and its trainer.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16.2
  - binutils
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - pkg-config
