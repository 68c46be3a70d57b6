"""Bodies and controllers in, named measures out. The built-in search is just one caller."""

from typing import Any, NamedTuple

import numpy as np
from jax import Array
from numpy.typing import ArrayLike

import evogym_physics as ep

# Honest gaits sink 0.017 at most. A corner that falls through a surface sinks 0.05 or more, and is
# then fired out, which a search finds in seconds.
MAX_SINK_DEPTH = 0.03
FINISH_BONUS = 10.0

_SCORED = (ep.Status.TIME_LIMIT, ep.Status.END_RULE, ep.Status.UNSTABLE)


class Evaluation(NamedTuple):
    """NumPy arrays with one entry for each body: `fitness`, then those of an EpisodeResult."""

    fitness: np.ndarray  # what a search ranks by; minus infinity for a failed episode
    reward: np.ndarray  # EvoGym's return, and nothing else
    steps: np.ndarray
    status: np.ndarray
    finished: np.ndarray
    sink_depth: np.ndarray
    final_centre: np.ndarray
    actions: np.ndarray | None = None
    positions: np.ndarray | None = None


def evaluate(
    task: str | ep.Task,
    bodies: ArrayLike,
    controller: ep.Policy,
    params: Any,
    key: Array | None = None,
    *,
    guard: bool = True,
    finish_bonus: float = FINISH_BONUS,
    **options: Any,
) -> Evaluation:
    """Runs one episode for each of (N, H, W) bodies. Larger is better, in reward and in fitness.

    Args:
        task: an id from TASK_IDS, or a Task.
        bodies: voxel codes, top row first.
        controller: such as `Oscillator()`.
        params: the controller's, each with a leading axis of N.
        key: seeds the random tasks. Every body faces the same draw.
        guard: whether to refuse episodes in which the robot sinks into another object.
        finish_bonus: added to a finisher's fitness, times the share of the time that it had left.
            Without it all finishers tie, since the reward stops at the finish line.
        **options: those of `evogym_physics.evaluate_policy`.
    """
    task = ep.get_task(task)
    options = {"max_sink_depth": MAX_SINK_DEPTH if guard else None} | options
    result = ep.evaluate_policy(task, bodies, controller, params, key=key, **options)
    bonus = finish_bonus * result.finished * (1 - result.steps / task.max_steps)
    is_scored = np.isin(result.status, _SCORED) & np.isfinite(result.reward)
    return Evaluation(np.where(is_scored, result.reward + bonus, -np.inf), *result)
