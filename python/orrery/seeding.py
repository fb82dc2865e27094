"""Makes a tool's random numbers follow from a seed."""

import random

import numpy as np


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    # Where numpy.random.default_rng() gets its entropy when it is given no seed.
    vars(np.random.bit_generator)["randbits"] = random.Random(f"entropy {seed}").getrandbits
