"""pyribs (pip install ribs) runs CMA-ME, and only the episodes are ours."""

import argparse

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler

import evogym_search as es

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=30)
parser.add_argument("--steps", type=int, default=500, help="of an episode")
options = parser.parse_args()

space = es.GenomeSpace(es.LogitBody(), es.Oscillator())
archive = GridArchive(
    solution_dim=space.dimensions, dims=[12, 10], ranges=[(1, 26), (0, 1)], seed=0
)
start = {"x0": np.zeros(space.dimensions), "sigma0": 1.0, "es": "sep_cma_es", "batch_size": 32}
scheduler = Scheduler(archive, [EvolutionStrategyEmitter(archive, **start, seed=s) for s in (1, 2)])

for generation in range(options.generations):
    genomes = space.from_vectors(scheduler.ask())
    bodies, params = space.decode(genomes), genomes["controller"]
    result = es.evaluate("Walker-v0", bodies, space.controller, params, max_steps=options.steps)
    # pyribs wants finite numbers, and a failed episode has minus infinity.
    scheduler.tell(
        np.maximum(result.fitness, -10), np.column_stack([result.voxels, result.contact])
    )
    print(f"generation {generation}: {len(archive)} elites, best {archive.stats.obj_max:.3f}")
