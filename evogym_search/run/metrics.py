"""The rows of metrics.csv, individuals.csv and learning.csv."""

from itertools import zip_longest
from typing import Any

import numpy as np

import evogym_physics as ep
from evogym_search.evaluation import Evaluation
from evogym_search.files.rows import IdLists
from evogym_search.learners import Lesson
from evogym_search.run.state import SearchState
from evogym_search.strategies.individuals import Candidates, Individuals

_FAILURES = [status for status in ep.Status if status >= ep.Status.UNSTABLE]
_STATUS_NAMES = np.array([status.name.lower() for status in ep.Status], object)


def body_diversity(bodies: np.ndarray) -> float:
    """The share of cells in which two of the bodies differ, on average."""
    count = len(bodies)
    alike = np.stack(
        [(bodies == code).sum(axis=0) for code in range(bodies.max() + 1)], dtype=float
    )
    return (
        float(1 - (alike * (alike - 1)).sum(axis=0).mean() / (count * (count - 1)))
        if count > 1
        else 0.0
    )


def generation_row(
    state: SearchState, scored: Individuals, measures: Evaluation, phase: str
) -> dict[str, Any]:
    """For the generation that `state` has just counted."""
    fitness = scored.fitness[np.isfinite(scored.fitness)]
    statuses = np.stack([case.status for case in measures.cases])
    leaders = state.leaders
    return {
        "generation": state.generations - 1,
        "episodes": state.episodes,
        "env_steps": state.env_steps,
        "seconds": round(state.seconds, 3),
        "best_fitness": state.best_fitness,
        "mean_fitness": fitness.mean() if len(fitness) else np.nan,
        "best_reward": state.best_reward,
        "distinct_bodies": len(state.bodies_seen),
        "body_diversity": round(body_diversity(scored.bodies), 6),
        "best_body": leaders and leaders.bodies[0],
        "body_changed_at": leaders and state.body_changed_at,
        **{f"share_{s.name.lower()}": round(np.mean(statuses == s), 6) for s in _FAILURES},
        "phase": phase,
    }


def _parent_ids(parents: Any, count: int) -> np.ndarray:
    if isinstance(parents, np.ndarray) and parents.dtype.kind == "i":
        return parents[:count].reshape(count, -1)
    lists = [[-1]] * count if parents is None else list(map(np.ravel, parents[:count]))
    columns = list(zip_longest(*lists, fillvalue=-1))
    return np.array(columns, int).reshape(len(columns), count).T


def individual_columns(
    asked: Candidates, scored: Individuals, measures: Evaluation
) -> dict[str, Any]:
    operators, count = asked.operators, scored.size
    others = {f"objective_{i}": column for i, column in enumerate(scored.objectives.T) if i > 0}
    return {
        "id": scored.ids,
        "parents": IdLists(_parent_ids(asked.parents, count)),
        "generation": scored.generations,
        "operator": [operators] * count if isinstance(operators, str) else operators[:count],
        "body": scored.bodies,
        "reward": scored.reward,
        "fitness": scored.fitness,
        "status": _STATUS_NAMES[measures.status].tolist(),
        "steps": measures.steps,
        **others,
    }


def learning_columns(scored: Individuals, lesson: Lesson) -> dict[str, Any]:
    curve = dict(lesson.curve)
    rows = curve.pop("row")
    return {
        "id": scored.ids[rows],
        "generation": scored.generations[rows],
        **curve,
        "body": scored.bodies[rows],
    }
