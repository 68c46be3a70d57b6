"""Small worlds and random inputs that many tests share."""

from contextlib import contextmanager

import jax
import numpy as np

import evogym_physics as ep

PINCHED = np.array(
    [[3, 0, 1, 4, 1], [4, 4, 0, 4, 1], [2, 0, 4, 1, 4], [2, 4, 3, 0, 1], [3, 0, 0, 0, 3]]
)


def random_bodies(count, shape=(5, 5), seed=0):
    rng = np.random.default_rng(seed)
    return np.array([ep.sample_robot(shape, rng=rng)[0] for _ in range(count)])


def waves(bodies, steps, seed=0):
    """(N, steps, H, W) sinusoids."""
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, bodies.shape)[:, None]
    return 1.1 + 0.5 * np.sin(0.25 * np.arange(steps)[:, None, None] + phases)


def world_with(**objects):
    """Each object is (structure, x, y), and may add its connections."""
    world = ep.EvoWorld()
    for name, placement in objects.items():
        world.add_from_array(name, *placement)
    return world


def ground(width=20):
    return np.full((1, width), ep.FIXED), 0, 0


def built(**objects):
    template = ep.compile_world_template(world_with(**objects), allow_experimental_slopes=True)
    return ep.instantiate_world(template)._replace(constants=ep.evogym_physics_constants())


def step_world(world, state, action, **options):
    tables = world.actuator_info, world.collision_data, world.static_collider_data
    return ep.env_step(state, world.topology, world.constants, action, *tables, **options)


def play(world, actions, state=None, **options):
    """The last state, and (steps, P, 2) positions."""
    state, path = world.sim_state if state is None else state, []
    for action in actions:
        state = step_world(world, state, action, **options)
        path.append(state.positions)
    return state, np.array(jax.device_get(path))


def points_of(world, object_id):
    cells = jax.device_get(world.collision_data)
    return np.unique(cells.boxel_corners[cells.boxel_mask & (cells.boxel_object_id == object_id)])


@contextmanager
def compilations():
    """A list that gains an entry for each function that JAX has to compile or fetch."""
    events = []

    def listen(event, seconds, **details):
        if event.endswith("jaxpr_to_mlir_module_duration"):
            events.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield events
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
