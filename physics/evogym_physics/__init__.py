"""Evolution Gym's physics and tasks in JAX. The names here are the public ones."""

import typing as _typing

from evogym_physics import constants, storage
from evogym_physics.build.dense import (
    jax_build_actuator_info,
    jax_build_collision_data,
    jax_build_deformation_info,
    jax_build_per_axis_actuator_info,
    jax_build_sim_state,
)
from evogym_physics.build.grid import GridData, precompute_grid
from evogym_physics.build.instance import BuiltWorld, instantiate_world, jax_place_robot
from evogym_physics.build.linked import corner_points
from evogym_physics.build.render_info import RenderInfo, drawable_world
from evogym_physics.build.template import (
    ObjectTemplate,
    WorldTemplate,
    WorldTemplateSet,
    compile_world_template,
    compile_world_templates,
)
from evogym_physics.build.validity import jax_is_valid_body, jax_label_pieces
from evogym_physics.compat import left_out as _left_out
from evogym_physics.compat import old_paths
from evogym_physics.compat.base_env import EvoGymBaseEnv, StepOutput, make_task_episode_step
from evogym_physics.compat.named import (
    BridgeWalkerV0,
    ClimberEnvState,
    ClimberV0,
    EnvState,
    HeightMaximizerV0,
    JumperEnvState,
    JumperV0,
    OrientedEnvState,
    ShapeEnvState,
    UpStepperV0,
    WalkerV0,
    WingspanMaximizerV0,
    make_bridge_walker_episode_step,
    make_climber_episode_step,
    make_jumper_episode_step,
    make_shape_episode_step,
    make_upstepper_episode_step,
    make_walker_episode_step,
)
from evogym_physics.compat.observations import (
    compute_deformation,
    get_deformation_obs,
    get_floor_obs,
    get_relative_pos_obs,
    get_vel_com_obs,
)
from evogym_physics.compat.per_axis import set_per_axis_goals, set_per_axis_goals_compact
from evogym_physics.compat.rollouts import make_render_episode_step, render_top_k, rerun_top_k
from evogym_physics.constants import (
    PhysicsConstants,
    check_constants,
    default_physics_constants,
    evogym_physics_constants,
    stiction_physics_constants,
)
from evogym_physics.engine.backend import choose_backend, make_plan, step
from evogym_physics.engine.contact import (
    resolve_collisions,
    resolve_static_collisions,
)
from evogym_physics.engine.euler import symplectic_euler_step
from evogym_physics.engine.instability import is_self_colliding
from evogym_physics.engine.integrator import compute_forces, rk4_step
from evogym_physics.engine.limits import resolve_edge_constraints
from evogym_physics.engine.native import thread_count
from evogym_physics.engine.springs import set_actuator_goals, update_actuators
from evogym_physics.engine.stepping import env_step, make_episode_step, physics_substep
from evogym_physics.errors import InputError
from evogym_physics.precision import choose_precision, use_precision
from evogym_physics.render.colors import VOXEL_COLORS
from evogym_physics.render.config import RenderConfig
from evogym_physics.render.files import save_animation, save_gif
from evogym_physics.render.frames import RenderStepOutput, render_episode, render_frame
from evogym_physics.states.measure import object_in_view, object_states, robot_state, voxels_in_view
from evogym_physics.states.recording import record
from evogym_physics.states.trajectory import Trajectory
from evogym_physics.states.types import ObjectState, RobotState, Snapshot
from evogym_physics.tasks import observations, rewards
from evogym_physics.tasks.actions import from_cell_actions, to_cell_actions
from evogym_physics.tasks.batch import Batch, make_batch
from evogym_physics.tasks.catalogue import TASK_IDS, get_task
from evogym_physics.tasks.checking import blank_view, check_task
from evogym_physics.tasks.chunks import run_in_chunks
from evogym_physics.tasks.definition import EndRule, Memory, Task
from evogym_physics.tasks.env import Env, TaskState, make, render_info_of
from evogym_physics.tasks.episode import EpisodeState, Status
from evogym_physics.tasks.geometry import compute_orientation
from evogym_physics.tasks.population import evaluate_actions, evaluate_policy, fast_is_faster
from evogym_physics.tasks.rollout import EpisodeResult, Policy
from evogym_physics.tasks.tracing import explain_tracing
from evogym_physics.tasks.view import View
from evogym_physics.threads import limit_threads
from evogym_physics.types import (
    ActuatorInfo,
    CollisionData,
    DeformationInfo,
    Motion,
    PerAxisActuatorInfo,
    SimState,
    SpringTopology,
    StaticColliderData,
    StepReport,
)
from evogym_physics.world.bodies import (
    check_body,
    draw,
    get_full_connectivity,
    get_uniform,
    has_actuator,
    hashable,
    is_connected,
    sample_robot,
)
from evogym_physics.world.body_files import load_body, load_robot
from evogym_physics.world.evoworld import EvoWorld
from evogym_physics.world.objects import WorldObject
from evogym_physics.world.voxels import (
    CONTRACTILE,
    EMPTY,
    FIXED,
    H_ACT,
    MAX_BODY_SIDE,
    MAX_WORLD_SIDE,
    RIGID,
    SOFT,
    V_ACT,
)

old_paths.install()
if not _typing.TYPE_CHECKING:  # or any misspelt name would pass
    __getattr__ = _left_out.refuse

__all__ = [
    "CONTRACTILE",
    "EMPTY",
    "FIXED",
    "H_ACT",
    "MAX_BODY_SIDE",
    "MAX_WORLD_SIDE",
    "RIGID",
    "SOFT",
    "TASK_IDS",
    "VOXEL_COLORS",
    "V_ACT",
    "ActuatorInfo",
    "Batch",
    "BridgeWalkerV0",
    "BuiltWorld",
    "ClimberEnvState",
    "ClimberV0",
    "CollisionData",
    "DeformationInfo",
    "EndRule",
    "Env",
    "EnvState",
    "EpisodeResult",
    "EpisodeState",
    "EvoGymBaseEnv",
    "EvoWorld",
    "GridData",
    "HeightMaximizerV0",
    "InputError",
    "JumperEnvState",
    "JumperV0",
    "Memory",
    "Motion",
    "ObjectState",
    "ObjectTemplate",
    "OrientedEnvState",
    "PerAxisActuatorInfo",
    "PhysicsConstants",
    "Policy",
    "RenderConfig",
    "RenderInfo",
    "RenderStepOutput",
    "RobotState",
    "ShapeEnvState",
    "SimState",
    "Snapshot",
    "SpringTopology",
    "StaticColliderData",
    "Status",
    "StepOutput",
    "StepReport",
    "Task",
    "TaskState",
    "Trajectory",
    "UpStepperV0",
    "View",
    "WalkerV0",
    "WingspanMaximizerV0",
    "WorldObject",
    "WorldTemplate",
    "WorldTemplateSet",
    "blank_view",
    "check_body",
    "check_constants",
    "check_task",
    "choose_backend",
    "choose_precision",
    "compile_world_template",
    "compile_world_templates",
    "compute_deformation",
    "compute_forces",
    "compute_orientation",
    "constants",
    "corner_points",
    "default_physics_constants",
    "draw",
    "drawable_world",
    "env_step",
    "evaluate_actions",
    "evaluate_policy",
    "evogym_physics_constants",
    "explain_tracing",
    "fast_is_faster",
    "from_cell_actions",
    "get_deformation_obs",
    "get_floor_obs",
    "get_full_connectivity",
    "get_relative_pos_obs",
    "get_task",
    "get_uniform",
    "get_vel_com_obs",
    "has_actuator",
    "hashable",
    "instantiate_world",
    "is_connected",
    "is_self_colliding",
    "jax_build_actuator_info",
    "jax_build_collision_data",
    "jax_build_deformation_info",
    "jax_build_per_axis_actuator_info",
    "jax_build_sim_state",
    "jax_is_valid_body",
    "jax_label_pieces",
    "jax_place_robot",
    "limit_threads",
    "load_body",
    "load_robot",
    "make",
    "make_batch",
    "make_bridge_walker_episode_step",
    "make_climber_episode_step",
    "make_episode_step",
    "make_jumper_episode_step",
    "make_plan",
    "make_render_episode_step",
    "make_shape_episode_step",
    "make_task_episode_step",
    "make_upstepper_episode_step",
    "make_walker_episode_step",
    "object_in_view",
    "object_states",
    "observations",
    "physics_substep",
    "precompute_grid",
    "record",
    "render_episode",
    "render_frame",
    "render_info_of",
    "render_top_k",
    "rerun_top_k",
    "resolve_collisions",
    "resolve_edge_constraints",
    "resolve_static_collisions",
    "rewards",
    "rk4_step",
    "robot_state",
    "run_in_chunks",
    "sample_robot",
    "save_animation",
    "save_gif",
    "set_actuator_goals",
    "set_per_axis_goals",
    "set_per_axis_goals_compact",
    "step",
    "stiction_physics_constants",
    "storage",
    "symplectic_euler_step",
    "thread_count",
    "to_cell_actions",
    "update_actuators",
    "use_precision",
    "voxels_in_view",
]
