"""Bodies and controllers in, named measures out. The built-in search is just one caller."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

import evogym_physics as ep
from evogym_search import trees
from evogym_search.checks import check_choice
from evogym_search.controllers import BodyPolicy, Controller

# Honest gaits sink 0.017 at most. A corner that falls through a surface sinks 0.05 or more, and is
# then fired out, which a search finds in seconds.
MAX_SINK_DEPTH = 0.03
FINISH_BONUS = 10.0
JITTER = 0.001  # world units: a hundredth of a voxel
REDUCERS: dict[str, Callable[..., np.ndarray]] = {"mean": np.mean, "min": np.min, "sum": np.sum}

_SCORED = (ep.Status.TIME_LIMIT, ep.Status.END_RULE, ep.Status.UNSTABLE)


class Case(NamedTuple):
    """One episode that every robot faces. What is None comes from the arguments of `evaluate`."""

    key: int | None = None  # seeds the random tasks
    offset: tuple[float, float] = (0.0, 0.0)  # of the spawn, in world units
    mirrored: bool = False
    world: ep.EvoWorld | None = None  # static terrains of one size share a compilation
    constants: ep.PhysicsConstants | None = None
    max_steps: int | None = None
    body: np.ndarray | None = None  # every controller drives this, in place of its own


def jittered_cases(count: int, rng: Any = 0, jitter: float = JITTER) -> list[Case]:
    """Each has its own draw, and a spawn moved sideways and up. `rng` is a seed or a generator."""
    rng = np.random.default_rng(rng)
    return [
        Case(int(rng.integers(1, 2**31)), (rng.uniform(-jitter, jitter), rng.uniform(0, jitter)))
        for _ in range(count)
    ]


class Evaluation(NamedTuple):
    """NumPy arrays with one entry for each body. Over several cases they are means, or as said."""

    fitness: np.ndarray  # (N,), or (N, objectives); minus infinity if an episode failed
    reward: np.ndarray  # EvoGym's return, and nothing else
    steps: np.ndarray  # the total
    status: np.ndarray  # the gravest
    finished: np.ndarray  # in all
    sink_depth: np.ndarray  # the deepest
    final_centre: np.ndarray  # (N, 2)
    displacement: np.ndarray  # (N, 2)
    energy: np.ndarray  # how far the actions moved, summed over actuators and steps
    contact: np.ndarray  # the share of steps in which the robot touched something
    bodies: np.ndarray  # (N, H, W)
    actions: np.ndarray | None = None  # these two are the first case's, if they were asked for
    positions: np.ndarray | None = None
    cases: tuple[Any, ...] = ()  # an Evaluation for each
    item_displacement: np.ndarray | None = None  # (N, 2); zeros in a task without an item
    item_offset: np.ndarray | None = None  # (N, 2): from the robot's final centre to the item's

    @property
    def voxels(self) -> np.ndarray:
        return np.count_nonzero(self.bodies, axis=(1, 2))

    @property
    def actuators(self) -> np.ndarray:
        return np.isin(self.bodies, list(ep.constants.ACTUATOR_TYPES)).sum(axis=(1, 2))

    @property
    def objectives(self) -> np.ndarray:
        """The fitness as (N, objectives)."""
        return self.fitness.reshape(len(self.fitness), -1)


Fitness = Callable[[Evaluation], ArrayLike]


def with_fitness(episodes: Evaluation, fitness: Fitness | None) -> Evaluation:
    """Applies a user's function, and gives minus infinity to whatever failed."""
    values = np.array(episodes.fitness if fitness is None else fitness(episodes), float)
    count = len(episodes.reward)
    if values.shape[:1] != (count,) or values.ndim > 2 or values.size == 0:
        raise ep.InputError(
            f"the fitness function gave shape {values.shape} for {count} robots. Give ({count},),"
            f" or ({count}, objectives), as np.column_stack does."
        )
    is_finite = np.isfinite(values).reshape(count, -1).all(axis=1) & np.isfinite(episodes.reward)
    values[~(is_finite & np.isin(episodes.status, _SCORED))] = -np.inf
    return episodes._replace(fitness=values)


def _reduced(
    cases: list[Evaluation], bodies: np.ndarray, reducer: Callable[..., Any]
) -> Evaluation:
    def across(name: str) -> np.ndarray:
        return np.stack([getattr(case, name) for case in cases])

    has_failed = ~np.isfinite(across("objectives")[..., 0])
    fitness = np.array(reducer(across("fitness"), axis=0), float)
    fitness[has_failed.any(axis=0)] = -np.inf
    means = "reward", "final_centre", "displacement", "energy", "contact"
    of_the_item = "item_displacement", "item_offset"
    return cases[0]._replace(
        fitness=fitness,
        steps=across("steps").sum(axis=0),
        status=across("status").max(axis=0),
        finished=across("finished").min(axis=0),
        sink_depth=across("sink_depth").max(axis=0),
        bodies=bodies,
        cases=tuple(cases),
        **{name: across(name).mean(axis=0) for name in means + of_the_item},
    )


def slice_size() -> int:
    """Bodies that keep every core or GPU busy, for seconds at most."""
    if jax.default_backend() == "cpu":
        return max(2048, 256 * ep.thread_count())
    return 16384 * jax.local_device_count()


def _in_slices(bodies: Any, params: Any, goes_on: Callable[[], bool]) -> Iterator[tuple[Any, Any]]:
    robots, size = (np.asarray(bodies), params), slice_size()
    for start in range(0, len(bodies), size):
        if start and not goes_on():
            return
        yield trees.take(robots, slice(start, start + size))


def evaluate(
    task: str | ep.Task,
    bodies: ArrayLike,
    controller: ep.Policy,
    params: Any,
    key: Array | int | None = None,
    *,
    cases: Sequence[Case] = (Case(),),
    reducer: str | Callable[..., np.ndarray] = "mean",
    fitness: Fitness | None = None,
    guard: bool = True,
    finish_bonus: float = FINISH_BONUS,
    step_cost: float = 0.0,
    gap_cost: float = 0.0,
    goes_on: Callable[[], bool] | None = None,
    **options: Any,
) -> Evaluation:
    """Runs each of (N, H, W) bodies through each case. Larger is better, in reward and in fitness.

    It takes and gives NumPy arrays, and another N compiles nothing.

    Args:
        task: an id from TASK_IDS, or a Task.
        bodies: voxel codes, top row first.
        controller: such as `Oscillator()`.
        params: the controller's, each with a leading axis of N.
        key: a seed or a JAX key, for the random tasks. Every body faces the same draw.
        cases: by default the standard episode alone.
        reducer: from the cases' fitness to one: mean, min, sum, or a function such as np.median.
        fitness: a function from one case's Evaluation to (N,) or (N, objectives) numbers. It finds
            the usual fitness in there.
        guard: whether to refuse episodes in which the robot sinks into another object.
        finish_bonus: added to a finisher's fitness, times the share of the time that it had left.
            Without it all finishers tie, since the reward stops at the finish line.
        step_cost: taken off the fitness for each step, so that with `patience` speed counts too.
        gap_cost: taken off it for each unit in x between the robot and the task's item at the end.
        goes_on: asked after every few thousand bodies. If it says no, the result holds only those
            that have been played.
        **options: those of `evogym_physics.evaluate_policy`.
    """
    task = ep.get_task(task)
    if not callable(reducer):
        check_choice("reducer", reducer, REDUCERS)
    if not isinstance(cases, list | tuple) or {type(case) for case in cases} != {Case}:
        raise ep.InputError("the cases must be a list of one or more evogym_search.Case.")
    needed = controller.genes((1, 1)) if isinstance(controller, Controller) else {}
    if isinstance(params, dict) and (missing := set(needed) - set(params)):
        raise ep.InputError(f"params lack {sorted(missing)}. Take them from this controller.")
    if isinstance(controller, BodyPolicy) and isinstance(params, dict):
        controller.check_bodies(params, np.asarray(bodies))
    options = {"key": key, "max_sink_depth": MAX_SINK_DEPTH if guard else None} | options

    def play(case: Case, bodies: Any, params: Any) -> Evaluation:
        changes = {
            name: value
            for (name, value), default in zip(case._asdict().items(), Case(), strict=True)
            if value is not default and name != "body"
        }
        driven = bodies if case.body is None else np.stack([case.body] * len(bodies))
        result = ep.evaluate_policy(task, driven, controller, params, **options | changes)
        bonus = finish_bonus * result.finished * (1 - result.steps / task.max_steps)
        bonus -= step_cost * result.steps + gap_cost * abs(np.asarray(result.item_offset)[:, 0])
        return Evaluation(result.reward + bonus, bodies=np.asarray(driven), **result._asdict())

    played = []
    for robots in _in_slices(bodies, params, goes_on) if goes_on else [(bodies, params)]:
        played.append([play(case, *robots) for case in cases])
    evaluations = [with_fitness(episodes, fitness) for episodes in trees.join(*played)]
    own_bodies = np.asarray(bodies)[: len(evaluations[0].reward)]
    return _reduced(evaluations, own_bodies, REDUCERS.get(reducer, reducer))  # type: ignore[arg-type]
