"""A search on ground that is drawn anew each generation and gets bumpier, without recompiling."""

import argparse

import jax
import numpy as np

import evogym_physics as ep
import evogym_search as es

compilations = []
counts_by_generation = {}


def bumpy_ground(generation, rng):
    counts_by_generation.setdefault(generation, len(compilations))
    cells = np.full((2, 100), ep.FIXED)
    cells[0] *= (rng.random(100) < min(0.02 * generation, 0.3)) & (np.arange(100) > 6)
    world = ep.EvoWorld()
    world.add_from_array("ground", cells, x=0, y=0)
    return [es.Case(world=world)]


def count_compilations(event, seconds, **details):
    if event.endswith("jaxpr_to_mlir_module_duration"):
        compilations.append(seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=30)
    parser.add_argument("--steps", type=int, default=500, help="of an episode")
    options = parser.parse_args()

    jax.monitoring.register_event_duration_secs_listener(count_compilations)
    run = es.search(
        cases__source=bumpy_ground,
        generations=options.generations,
        episode_steps=options.steps,
        pictures=False,
    )
    jax.monitoring.unregister_event_duration_listener(count_compilations)
    last = counts_by_generation[options.generations - 1]
    first = counts_by_generation.get(2, last)  # generation 1 is the first that is bred
    print(f"Compilations: {first} until the end of generation 1, then {last - first}.")
    print(f"On fresh terrains the champion averages {run.champion.held_out['mean']:.3f}.")
