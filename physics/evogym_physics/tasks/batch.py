"""Many bodies on one task, as pure functions. Every episode is stepped by such a Member."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int
from numpy.typing import ArrayLike

from evogym_physics.constants import PhysicsConstants
from evogym_physics.engine.batching import Stacked
from evogym_physics.errors import InputError
from evogym_physics.precision import precision_in_force, use_precision
from evogym_physics.tasks import inputs
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.episode import EpisodeState
from evogym_physics.tasks.member import Member
from evogym_physics.tasks.staging import Stage, stage_for

Observations = Float[Array, "N size"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False)
class Batch:
    """One episode for each of N bodies. Build it with `make_batch`.

    Its methods are pure, and work under jit, scan and vmap. It is a pytree: pass it to a jitted
    function as an argument, and another batch of the same task and shape compiles nothing.

    Attributes:
        task: the Task.
        backend: "native" or "jax".
        precision: "fast", "float32" or "float64".
        bodies: voxel codes, top row first.
    """

    task: Task = field(metadata={"static": True})
    backend: str = field(metadata={"static": True})
    precision: str = field(metadata={"static": True})
    bodies: Int[Array, "N H W"]
    members: Stacked = field(repr=False)

    @property
    def observation_mask(self) -> Bool[Array, "N size"]:
        """`obs[i][observation_mask[i]]` is EvoGym's observation. The other entries are 0.

        An observation has room for the most points that a body of this grid can have.
        """
        return self._run(Member.observation_mask)

    def reset(self, key: Array | int | None = None) -> tuple[Observations, EpisodeState]:
        """Begins every episode, and returns (observations, state).

        Args:
            key: for the jitter and the random tasks: a seed, a JAX key, or N keys. Each member
                gets a draw of its own. With N keys, that depends on its key alone.
        """
        return self._run(_reset, inputs.keys_for(key, len(self.bodies)))

    def step(
        self, state: EpisodeState, actions: Any
    ) -> tuple[Observations, EpisodeState, Float[Array, " N"], Bool[Array, " N"]]:
        """One control step. Returns (observations, state, rewards, done).

        An episode that is done is frozen until `restart`: it pays 0, and keeps its last
        observation. `state.status` says why it ended.

        Args:
            state: from this batch's `reset`, `step` or `restart`: it belongs to these bodies.
            actions: (N, H, W), clipped to [0.6, 1.6] and ignored where there is no actuator. With
                a last axis of 2, each cell has a horizontal and a vertical action.
        """
        return self._run(_step, self._own(state), inputs.check_actions(actions, self.bodies.shape))

    def restart(
        self, key: Array | int | None, state: EpisodeState, where: Any = None
    ) -> tuple[Observations, EpisodeState]:
        """Begins the ended episodes anew, leaves the others, and returns (observations, state).

        Args:
            key: as for `reset`.
            state: from `step`, whose observations are the last of the episodes that ended.
            where: (N,) bool, the members to restart in place of those that are done.
        """
        is_done = self._own(state).done
        is_due = is_done if where is None else jnp.asarray(where)
        if (is_due.shape, is_due.dtype) != (is_done.shape, bool):
            raise InputError(f"where has shape {is_due.shape}. Give {len(is_done)} truth values.")
        return self._run(_restart, inputs.keys_for(key, len(self.bodies)), state, is_due)

    def map_views(self, function: Callable[..., Any], state: EpisodeState, *rows: Any) -> Any:
        """`function(view, *row)` for each member, under vmap. Each of `rows` leads with N.

        The View is what rewards and controllers read: the robot's points and voxels, the item and
        the terrain.
        """
        with _computing_in(self.precision, self, state, rows):
            return self.members.map(
                lambda member, state, *row: function(member.view(state), *row),
                self._own(state),
                *rows,
            )

    def _own(self, state: EpisodeState) -> EpisodeState:
        if not isinstance(state, EpisodeState) or state.status.shape != self.bodies.shape[:1]:
            raise InputError(
                f"the state is not that of a batch of {len(self.bodies)}. Give the second result"
                " of this batch's reset or step."
            )
        return state

    def _run(self, function: Callable[..., Any], *rows: Any) -> Any:
        with _computing_in(self.precision, self, rows):
            return _for_each(self.members, function, *rows)


_for_each = jax.jit(Stacked.map, static_argnums=1)


def _computing_in(precision: str, *arguments: Any) -> AbstractContextManager[None]:
    """A transformation that began in JAX's 32-bit mode cannot hold float64."""
    if precision == "float64" and not jax.enable_x64.value:
        leaves = jax.tree.leaves((arguments, jnp.zeros(())))  # under jit, a new array is traced
        if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
            raise InputError(
                "a float64 batch needs JAX's x64 mode under jit, scan or vmap. Call those inside"
                ' `with use_precision("float64"):`, or set JAX_ENABLE_X64=1.'
            )
    return use_precision(precision)


def _reset(member: Member, key: Array) -> tuple[Array, EpisodeState]:
    state = member.begin(key)
    return member.observe(state), state


def _step(member: Member, state: EpisodeState, actions: Array) -> tuple[Any, ...]:
    state, reward = member.advance(state, actions.astype(state.motion.positions.dtype))
    return member.observe(state), state, reward, state.done


def _restart(member: Member, key: Array, state: EpisodeState, is_due: Array) -> tuple[Any, ...]:
    state = member.restart(key, state, is_due)
    return member.observe(state), state


@jax.jit
def batch_on(stage: Stage, bodies: Array, worlds: Array | None = None) -> Batch:
    """`worlds` keeps the members in those of the task's worlds: one index for all, or N."""
    if worlds is None or worlds.ndim == 0:
        members = Stacked.of(partial(Member.on, stage, world_index=worlds), bodies)
    else:
        members = Stacked.of(partial(Member.on, stage), bodies, worlds)
    return Batch(stage.task, stage.backend, stage.precision, bodies, members)


def make_batch(
    task: str | Task,
    bodies: ArrayLike,
    *,
    connections: ArrayLike | None = None,
    jitter: float = 0.0,
    max_steps: int | None = None,
    max_sink_depth: float | None = None,
    constants: PhysicsConstants | None = None,
    backend: str = "auto",
    precision: str = "auto",
) -> Batch:
    """A task for N bodies, which may all differ, with pure `reset` and `step`.

    It also works on traced bodies, inside jit. There an invalid body cannot be refused, so its
    episode is done from the start, with the status INVALID_BODY.

    Args:
        task: an id from TASK_IDS, or a Task.
        bodies: (N, H, W) voxel codes, top row first.
        connections: links, if the bodies are copies of one that has some cut.
        jitter: each episode's spawn moves by up to this much sideways and up, in world units.
        max_steps: another time limit than the task's.
        max_sink_depth: ends an episode as SUNK when a corner sinks deeper than this.
        constants: EvoGym's by default. They may be traced.
        backend: "auto", "native" or "jax".
        precision: "fast", "float32", "float64", or "auto" for the one of the last two that JAX is
            in. Only float64 equals EvoGym; under jit, scan or vmap it needs JAX's x64 mode, as from
            `use_precision`. "fast" has float32 arrays, and steps several members at once.

    Raises:
        InputError: for an unknown task, a body that is invalid or does not fit, or a bad option.
    """
    bodies = inputs.check_bodies(bodies, connections, refuse_invalid=True)
    stage = stage_for(
        task,
        bodies,
        connections=connections,
        jitter=jitter,
        max_steps=max_steps,
        max_sink_depth=max_sink_depth,
        constants=constants,
        backend=backend,
        precision=precision_in_force() if precision == "auto" else precision,
    )
    moving = stage.layouts.scenery.moving
    if stage.is_in_lanes and moving and np.ptp(np.asarray(moving.cell_objects), 0).any():
        raise InputError(
            f"the worlds of task {stage.task.id!r} hold different objects, which the fast kernel"
            " cannot step side by side. Only move objects between worlds, or use float32."
        )
    with _computing_in(stage.precision, stage, bodies):
        return batch_on(stage, bodies)
