# Reads the trainer's logs in its tests. It needs another protobuf than PyTorch, so it stands apart.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - tensorboard=2.20
