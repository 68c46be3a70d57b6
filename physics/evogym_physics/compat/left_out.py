"""jax-evogym's names that we lack, each with the nearest thing of ours."""

from typing import NoReturn

_NEAREST = {
    "env_step_dynamic_broadphase": "env_step",
    "jax_compose_grid": "jax_place_robot",
    "make_collision_data": "instantiate_world(template).collision_data or jax_build_collision_data",
    "make_sim_state": "instantiate_world(template).sim_state or jax_build_sim_state",
    "voxel_to_dense_mass_spring": "jax_build_sim_state(body, precompute_grid(*body.shape))",
}


def refuse(name: str) -> NoReturn:
    """The package's `__getattr__`."""
    remedy = f". Use {_NEAREST[name]}." if name in _NEAREST else ""
    raise AttributeError(f"module 'evogym_physics' has no attribute {name!r}{remedy}")
