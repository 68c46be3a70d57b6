"""Your own jitted loop: evosax evolves 2,048 bodies a generation, built on the dense grid."""

import argparse

import jax
import jax.numpy as jnp
from evosax.algorithms import SNES

import evogym_physics as ep

parser = argparse.ArgumentParser(description=__doc__)
for name, default in ("population", 2048), ("generations", 10), ("steps", 50):
    parser.add_argument(f"--{name}", type=int, default=default)
options, grid, constants = (
    parser.parse_args(),
    ep.precompute_grid(5, 5),
    ep.evogym_physics_constants(),
)


def distance(genome):
    """How far one robot walks on the floor. A body in pieces is not worth anything."""
    body = genome["logits"].argmax(axis=-1)  # voxel codes, from EMPTY to V_ACT
    state, topology = ep.jax_build_sim_state(body, grid)
    actuators, _ = ep.jax_build_actuator_info(body, grid)
    step = ep.make_episode_step(
        topology, constants, actuators, ep.jax_build_collision_data(body, body, grid)
    )
    clock = 0.45 * jnp.arange(options.steps)[:, None]
    end, _ = jax.lax.scan(step, state, 1.1 + 0.5 * jnp.sin(clock + 2 * genome["phase"]))
    moved = jnp.mean((end.positions - state.positions)[:, 0], where=state.point_mask)
    return jnp.where(ep.jax_is_valid_body(body) & jnp.isfinite(moved), moved, -1.0)


mean = {"logits": jnp.zeros((5, 5, 5)), "phase": jnp.zeros(25)}
strategy = SNES(population_size=options.population, solution=mean)
params = strategy.default_params


@jax.jit
def generation(state, key):
    genomes, state = strategy.ask(key, state, params)
    distances = jax.vmap(distance)(genomes)
    return strategy.tell(key, genomes, -distances, state, params)[0], distances  # it minimises


state = strategy.init(jax.random.key(0), mean, params)
for key in jax.random.split(jax.random.key(1), options.generations):
    state, distances = generation(state, key)
    print(f"median {jnp.median(distances):.4f}, best {distances.max():.4f}")
