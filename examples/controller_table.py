"""Trains a controller for each of many 3×3 bodies, and projects the time for all of them."""

import argparse
import time

import jax
import numpy as np

import evogym_physics as ep
import evogym_search as es

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--bodies", type=int, default=1000)
parser.add_argument("--rounds", type=int, default=6)
parser.add_argument("--steps", type=int, default=100, help="of an episode")
parser.add_argument("--run-dir")
options = parser.parse_args()

# Each number below 5⁹ spells one grid.
numbers = np.random.default_rng(0).choice(5**9, 3 * options.bodies, replace=False)
grids = (numbers[:, None] // 5 ** np.arange(9) % 5).reshape(-1, 3, 3)
bodies = grids[np.asarray(jax.jit(jax.vmap(ep.jax_is_valid_body))(grids))][: options.bodies]

started = time.perf_counter()
table = es.train_controllers(
    bodies, episode_steps=options.steps, training__rounds=options.rounds, run_dir=options.run_dir
)
seconds = time.perf_counter() - started
trained = es.load_population(table.parent)
print(f"{len(bodies)} bodies in {seconds:.0f} s, compiling included: see {table}")
print(f"Fitness: median {np.median(trained.fitness):.2f}, best {trained.fitness.max():.2f}")
print(f"At this rate 1.3 million take {seconds / len(bodies) * 1.3e6 / 3600:.0f} hours.")
