"""Random numbers that are derived from the seed and never carried, so that resuming is exact."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    STRATEGY = 0
    CASES = 1
    FINAL = 2  # choosing the champion
    HELD_OUT = 3
    LEARNING = 4


def generator(seed: int, stream: Stream, generation: int) -> np.random.Generator:
    return np.random.default_rng([seed, stream, generation])
