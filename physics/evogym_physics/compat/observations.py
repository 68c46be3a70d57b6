"""jax-evogym's observation functions, on a SimState's arrays. EvoGym has no deformation."""

import jax.numpy as jnp
from jax import Array

from evogym_physics.errors import InputError
from evogym_physics.tasks.scans import scan_floor
from evogym_physics.types import DeformationInfo, SpringTopology

get_floor_obs = scan_floor


def get_vel_com_obs(velocities_true: Array, robot_point_indices: Array) -> Array:
    """(2,): the mean over the robot's points. Pass `state.velocities` to observe as EvoGym does."""
    return velocities_true[robot_point_indices].mean(axis=0)


def get_relative_pos_obs(positions: Array, robot_point_indices: Array) -> Array:
    """(2R,): the robot's points less their mean, all x and then all y."""
    points = positions[robot_point_indices]
    return (points - points.mean(axis=0)).T.ravel()


def compute_deformation(
    positions: Array,
    topology: SpringTopology,
    spring_init_rest_length: Array,
    deformation_info: DeformationInfo,
    spring_rest_length: Array | None = None,
    reference: str = "init",
) -> Array:
    """(V, 2): length over rest length, averaged over a voxel's horizontal, then vertical, sides.

    The rest length is the initial one, or `spring_rest_length` with `reference="current"`.
    A side that is absent counts as 1.
    """
    if reference not in ("init", "current"):
        raise InputError(f'reference is {reference!r}. Use "init" or "current".')
    rest_lengths = spring_init_rest_length if reference == "init" else spring_rest_length
    if rest_lengths is None:
        raise InputError('reference="current" needs spring_rest_length. Pass the state\'s.')

    sides = deformation_info.voxel_horiz_springs, deformation_info.voxel_vert_springs
    springs = jnp.stack(sides, axis=1)
    is_present = springs >= 0
    a, b = (jnp.asarray(ends)[springs] for ends in (topology.a_idx, topology.b_idx))
    points = jnp.asarray(positions)
    # Masked before the root and the division, to keep gradients finite on padding.
    squares = jnp.where(is_present, jnp.sum((points[b] - points[a]) ** 2, axis=-1), 1)
    rests = jnp.where(is_present, jnp.asarray(rest_lengths)[springs], 1)
    return (jnp.sqrt(squares) / rests).mean(axis=-1)


def get_deformation_obs(
    positions: Array,
    topology: SpringTopology,
    spring_init_rest_length: Array,
    deformation_info: DeformationInfo,
    spring_rest_length: Array | None = None,
    reference: str = "init",
) -> Array:
    """(2V,): `compute_deformation`, voxel after voxel."""
    return compute_deformation(
        positions,
        topology,
        spring_init_rest_length,
        deformation_info,
        spring_rest_length,
        reference,
    ).ravel()
