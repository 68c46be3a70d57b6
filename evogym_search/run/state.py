"""All that a search carries from one generation to the next."""

from typing import Any, NamedTuple

import numpy as np

from evogym_search.genome import Genome


class Best(NamedTuple):
    """The fittest robot so far. NumPy scalars, so that a checkpoint holds them exactly."""

    genome: Genome
    id: np.int64
    generation: np.int64
    fitness: np.float64  # minus infinity until an episode succeeds
    reward: np.float64


class SearchState(NamedTuple):
    generations: np.int64  # finished so far; also the number of the next
    episodes: np.int64
    env_steps: np.int64
    seconds: np.float64
    strategy: Any
    best: Best
