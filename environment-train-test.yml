# What the trainer's tests and benchmarks add to environment-train.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - peft=0.18
  - pillow
  - pytest
  - transformers=5.9
