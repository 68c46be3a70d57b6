"""The numbers of the physics, in world units and seconds. All are EvoGym's unless marked."""

from numbers import Real
from typing import Any, NamedTuple

import jax
import numpy as np

from evogym_physics.errors import InputError
from evogym_physics.world.voxels import *  # noqa: F403  (the codes and their sets belong here too)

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

# jax-evogym's, for stiction, which EvoGym lacks.
STATIC_FRICTION_CONST = 0.5
STICTION_STIFFNESS = 2e4
STICTION_SWITCH_SPEED = 0.12

RK4, SYMPLECTIC_EULER = 0, 1

Scalar = float | jax.Array


class PhysicsConstants(NamedTuple):
    """Arguments of every step. Change one with `_replace`.

    A field of type Scalar may be traced and differentiated, and changing it compiles nothing. The
    others choose code, and are static under jit. "Ground" is the solid plane y = 0, not a terrain
    object. The kernel reads the fields before `integrator`, in order.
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
    integrator: int = RK4

    # Stiction. A family acts if its static μ, its stiffness and its switch speed are all positive.
    stiction_enabled: bool = False  # the terrain family needs this too
    static_friction_const: float = 0.0  # the terrain family's μ
    terrain_stiction_scope: int = 0  # static sides that face up (0), all (1), or none (2)
    terrain_stiction_stiffness: Scalar = 0.0
    terrain_stiction_switch_speed: Scalar = 0.0
    floor_static_friction_const: float = 0.0  # static sides that face up, unless terrain has them
    floor_stiction_stiffness: Scalar = 0.0
    floor_stiction_switch_speed: Scalar = 0.0
    ground_static_friction_const: float = 0.0
    ground_stiction_stiffness: Scalar = 0.0
    ground_stiction_switch_speed: Scalar = 0.0

    # Memory, for the terrain family.
    friction_model: int = 0  # none (0), a saturating spring (1), or a spring and damper (2)
    anchor_stiffness: Scalar = 5e4  # of model 1
    deformation_stiffness: Scalar = 5e4  # of model 2
    deformation_damping: Scalar = 500.0
    deformation_decay: Scalar = 0.95  # what is left of the memory after a substep out of contact
    deformation_normal_bleed: Scalar = 0.98  # and of its part along the normal, after one in it
    breakaway_threshold: Scalar = 0.0  # a smaller memory counts as none
    friction_constraint_mode: int = 0  # 1 holds points to anchors, in place of any model
    friction_anchor_stiffness: Scalar = 5e4
    friction_anchor_correction: Scalar = 1.0
    friction_anchor_persist_substeps: int = 10

    # These do nothing. They are here so that configurations written for jax-evogym load.
    diagnostics_enabled: bool = True
    slope_contact_mode: int = 0
    slope_contact_near_dist: float = 0.01
    slope_contact_release_speed: float = 0.05
    slope_contact_normal_damping: float = 10.0
    slope_contact_tangent_damping: float = 10.0
    slope_contact_assist_mu: float = 0.5
    slope_grip_enabled: bool = False
    slope_grip_static_friction_const: float = 0.5
    slope_grip_support_stiffness: float = 2e4
    slope_grip_switch_speed: float = 0.12
    slope_grip_near_contact_dist: float = 0.08
    slope_grip_near_release_speed: float = 0.25
    slope_grip_scope: int = 0

    # Of CONTRACTILE cells. A task builds it into the springs, so a step does not read it.
    spring_stiffness_scale: float = 1.0

    @property
    def has_terrain_stiction(self) -> bool:
        is_on = self.stiction_enabled and self.static_friction_const > 0
        return is_on and self.terrain_stiction_scope != 2

    @property
    def has_floor_stiction(self) -> bool:
        has_model = self.friction_model != 0 or self.friction_constraint_mode != 0
        return self.floor_static_friction_const > 0 and not has_model

    @property
    def has_ground_stiction(self) -> bool:
        return self.ground_static_friction_const > 0

    @property
    def has_friction_memory(self) -> bool:
        has_model = self.friction_model != 0 or self.friction_constraint_mode != 0
        return self.has_terrain_stiction and has_model


_FIELD_TYPES = PhysicsConstants.__annotations__
_TRACED = tuple(name for name, kind in _FIELD_TYPES.items() if kind == Scalar)
_STATIC = tuple(name for name in _FIELD_TYPES if name not in _TRACED)

jax.tree_util.register_pytree_with_keys(
    PhysicsConstants,
    lambda constants: (
        [(jax.tree_util.GetAttrKey(name), getattr(constants, name)) for name in _TRACED],
        tuple(getattr(constants, name) for name in _STATIC),
    ),
    lambda static, traced: PhysicsConstants(
        **dict(zip(_STATIC + _TRACED, (*static, *traced), strict=True))
    ),
)

_CHOICES = {
    "integrator": (RK4, SYMPLECTIC_EULER),
    "terrain_stiction_scope": (0, 1, 2),
    "friction_model": (0, 1, 2),
    "friction_constraint_mode": (0, 1),
}


def _requirement_missed(name: str, value: Any) -> str | None:
    if name in _CHOICES:
        return None if value in _CHOICES[name] else f"one of {_CHOICES[name]}"
    if _FIELD_TYPES[name] is bool:
        return None if value in (False, True) else "true or false"
    if not isinstance(value, Real) or not np.isfinite(float(value)):
        return "a finite number"
    if name in ("dt", "spring_stiffness_scale"):
        return None if float(value) > 0 else "a positive number"
    return None if name == "gravity" or float(value) >= 0 else "a number of 0 or more"


def check_constants(constants: PhysicsConstants, *, prefix: str = "") -> PhysicsConstants:
    """Returns them, or raises InputError for an impossible value. Traced values pass."""
    if not isinstance(constants, PhysicsConstants):
        raise InputError(
            f"the constants are {constants!r}. Give evogym_physics_constants()._replace(...)."
        )
    for name, value in constants._asdict().items():
        if isinstance(value, jax.core.Tracer):
            if name in _STATIC:
                raise InputError(f"{name} chooses code, so it cannot be traced. Give a number.")
            continue
        is_scalar_array = isinstance(value, jax.Array | np.ndarray) and value.ndim == 0
        if wanted := _requirement_missed(name, value.item() if is_scalar_array else value):
            raise InputError(f"{prefix}{name} is {value!r}. Give {wanted}.")
    return constants


def default_physics_constants() -> PhysicsConstants:
    """The constants that jax-evogym documents: EvoGym's, with more contact damping."""
    return PhysicsConstants()


def evogym_physics_constants() -> PhysicsConstants:
    """EvoGym's constants, the default of every task and every search."""
    return PhysicsConstants(collision_vel_damping=140.0, ground_vel_damping=0.0)


def stiction_physics_constants(
    *, terrain: bool = False, ground: bool = False, **fields: Any
) -> PhysicsConstants:
    """`default_physics_constants()` with stiction on static terrain, on the plane y = 0, or both.

    Any field can be given as a keyword.
    """
    if unknown := set(fields) - set(PhysicsConstants._fields):
        raise InputError(f"{sorted(unknown)} are not fields of PhysicsConstants. Check the names.")
    chosen: dict[str, Any] = {}
    if terrain:
        chosen |= {"stiction_enabled": True, "static_friction_const": STATIC_FRICTION_CONST}
    if ground:
        chosen |= {"ground_static_friction_const": STATIC_FRICTION_CONST}
    for family in ["terrain"] * terrain + ["ground"] * ground:
        chosen[f"{family}_stiction_stiffness"] = STICTION_STIFFNESS
        chosen[f"{family}_stiction_switch_speed"] = STICTION_SWITCH_SPEED
    return check_constants(default_physics_constants()._replace(**chosen | fields))
