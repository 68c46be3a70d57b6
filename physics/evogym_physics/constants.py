"""The numbers of the physics, in world units and seconds. All are EvoGym's unless marked."""

from typing import NamedTuple

import jax

from evogym_physics.world.voxels import ACTUATOR_TYPES as ACTUATOR_TYPES
from evogym_physics.world.voxels import DYNAMIC_VOXEL_TYPES as DYNAMIC_VOXEL_TYPES
from evogym_physics.world.voxels import SLOPE_TYPES as SLOPE_TYPES
from evogym_physics.world.voxels import STABLE_STATIC_TERRAIN_TYPES as STABLE_STATIC_TERRAIN_TYPES
from evogym_physics.world.voxels import STABLE_WORLD_CELL_TYPES as STABLE_WORLD_CELL_TYPES

PHYSICS_UPDATES_PER_STEP = 30
CELL_SIZE = 0.1
POINT_MASS = 1.0

# Actions are goal lengths over initial lengths. Tasks clip them to this range.
LOWEST_ACTION = 0.6
HIGHEST_ACTION = 1.6

# Stiffness of a cell's sides. Its diagonals have half of it, or a quarter if it is soft.
RIGID_STIFFNESS = 3e8 / 3.5
ACTUATOR_STIFFNESS = 6e7
SOFT_STIFFNESS = 5e7

# Ours: a world with a point further out than this has blown up.
LARGEST_COORDINATE = 1e6

DT = 1e-4
GRAVITY = 110.0
VISCOUS_DRAG = 0.1
COLLISION_CONST_GROUND = 1.4e7
COLLISION_CONST_OBJ = 2.1e6
COLLISION_VEL_DAMPING = 2030.0  # jax-evogym's; EvoGym has 140
GROUND_VEL_DAMPING = 5238.0  # jax-evogym's; EvoGym has none
COLLISION_BASE_DIST = 0.005
DYNAMIC_FRICTION_CONST = 0.2
FRICTION_CONST = 1200.0
GROUND_FRICTION_CONST = 10.0
ACTUATOR_CONVERGENCE = 0.006

Scalar = float | jax.Array


class PhysicsConstants(NamedTuple):
    """Arguments of every step: change one with `_replace`, and nothing is compiled again.

    "Ground" is the solid plane y = 0, not a terrain object. The kernel reads these in order.
    """

    dt: Scalar = DT  # seconds in a substep
    gravity: Scalar = GRAVITY
    viscous_drag: Scalar = VISCOUS_DRAG  # force per unit of speed
    collision_const_ground: Scalar = COLLISION_CONST_GROUND  # force per unit of depth
    collision_const_obj: Scalar = COLLISION_CONST_OBJ  # the same between cells
    collision_vel_damping: Scalar = COLLISION_VEL_DAMPING  # force per unit of normal speed
    ground_vel_damping: Scalar = GROUND_VEL_DAMPING
    collision_base_dist: Scalar = COLLISION_BASE_DIST  # added to the depth of every contact
    dynamic_friction_const: Scalar = DYNAMIC_FRICTION_CONST  # μ
    friction_const: Scalar = FRICTION_CONST  # scales friction between cells
    ground_friction_const: Scalar = GROUND_FRICTION_CONST
    actuator_convergence: Scalar = ACTUATOR_CONVERGENCE  # share of the way from length to goal
    length_limit_strain: Scalar = 0.25  # a spring strained further has its ends moved
    length_limit_gain: Scalar = 0.4  # each end by this share of the excess
    rigid_limit_strain: Scalar = 0.03  # the same for the sides of RIGID cells
    rigid_limit_gain: Scalar = 0.25


def default_physics_constants() -> PhysicsConstants:
    """The constants that jax-evogym documents: EvoGym's, with more contact damping."""
    return PhysicsConstants()


def evogym_physics_constants() -> PhysicsConstants:
    """EvoGym's constants, the default of every task and every search."""
    return PhysicsConstants(collision_vel_damping=140.0, ground_vel_damping=0.0)
