"""How large a generation is, and whether memory can hold it."""

import jax
import numpy as np
import psutil

import evogym_physics as ep
from evogym_search.config import Config
from evogym_search.strategies import CmaMae, Evosax, Strategy
from evogym_search.strategies.space import GenomeSpace

# Measured by scripts/measure_thousands.py, with some room to spare.
_COPIES = 8  # of a generation's genomes that exist at once
_BYTES_FOR_A_ROBOT = 1000  # for its id, scores and row of the log
_BYTES_FOR_AN_EPISODE = 300
_SHARE_OF_A_FILE = 0.7  # that genomes may take; bodies and scores need the rest


def fit_to_gpus(config: Config) -> None:
    if config.population_per_gpu and jax.default_backend() == "gpu":
        config.population = config.population_per_gpu * jax.device_count()


def _genome_bytes(space: GenomeSpace) -> int:
    return 8 * sum(int(np.prod(gene.shape)) for gene in jax.tree.leaves(space.genes))


def generation_bytes(strategy: Strategy, cases: int) -> int:
    """About the most that the largest generation takes. Its episodes run a few at a time."""
    space, is_of_vectors = strategy.space, isinstance(strategy, Evosax | CmaMae)
    genome = 8 * space.dimensions if is_of_vectors else _genome_bytes(space)
    episode = _BYTES_FOR_AN_EPISODE + 8 * int(np.prod(space.body.grid))
    return strategy.sizes()[0] * (_COPIES * genome + _BYTES_FOR_A_ROBOT + cases * episode)


def check_memory(strategy: Strategy, cases: int) -> None:
    (largest, kept), population = strategy.sizes(), strategy.population
    needed, stored = generation_bytes(strategy, cases), kept * _genome_bytes(strategy.space)
    on_device = (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", np.inf)
    needed, room, holder = max(
        (needed, psutil.virtual_memory().total, "this machine's memory"),
        (needed, on_device, "the device's memory"),
        (stored, _SHARE_OF_A_FILE * ep.storage.MAX_BYTES, "a checkpoint"),
        key=lambda entry: entry[0] / entry[1],
    )
    if needed > room:
        first = f" Its first generation is {largest:,} robots." * (largest >= 2 * population)
        raise ep.InputError(
            f"population={population} needs about {needed / 2**30:,.1f} GiB of {holder}, which"
            f" holds {room / 2**30:,.1f}.{first} Give a population of at most"
            f" {max(1, int(population * room / needed))}."
        )
