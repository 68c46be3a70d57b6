"""Generators from seeds."""

import secrets

import numpy as np


def np_random(seed: int | None = None) -> tuple[np.random.RandomState, int]:
    """A generator and its seed. The old gym scrambled the seed first, so its numbers differ."""
    seed = secrets.randbits(32) if seed is None else seed
    return np.random.RandomState(seed % 2**32), seed
