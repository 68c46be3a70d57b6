"""How large a generation is, and whether memory can hold it."""

import jax
import numpy as np
import psutil

import evogym_physics as ep
from evogym_search.config import Config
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


def generation_bytes(config: Config, space: GenomeSpace, cases: int) -> int:
    """About the most that the largest generation takes. Its episodes run a few at a time."""
    robots = config.population * config.strategy.get("first_generation", 1)
    genome = 8 * space.dimensions if "algorithm" in config.strategy else _genome_bytes(space)
    episode = _BYTES_FOR_AN_EPISODE + 8 * int(np.prod(space.body.grid))
    return int(robots * (_COPIES * genome + _BYTES_FOR_A_ROBOT + cases * episode))


def check_memory(config: Config, space: GenomeSpace, cases: int) -> None:
    needed, there = generation_bytes(config, space, cases), psutil.virtual_memory().total
    if needed > there:
        others = ", or a smaller strategy.first_generation" * (
            "first_generation" in config.strategy
        )
        raise ep.InputError(
            f"population={config.population} needs about {needed / 2**30:,.0f} GiB of memory, and"
            f" this machine has {there / 2**30:,.0f}. Give a population of at most"
            f" {max(1, config.population * there // needed)}{others}."
        )
    kept = config.strategy.get("survivor_share", 1) * config.population * _genome_bytes(space)
    if kept > _SHARE_OF_A_FILE * ep.storage.MAX_BYTES:
        most = int(config.population * _SHARE_OF_A_FILE * ep.storage.MAX_BYTES / kept)
        raise ep.InputError(
            f"population={config.population} would put {kept / 2**30:,.1f} GiB into a checkpoint,"
            f" which is more than one holds. Give a population of at most {most}."
        )
