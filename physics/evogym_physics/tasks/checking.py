"""Tries a task's functions on abstract arrays, so that a mistake shows before anything runs."""

from typing import Any

import jax
import jax.numpy as jnp

from evogym_physics.errors import InputError
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.scans import TerrainPoints
from evogym_physics.tasks.tracing import explain_tracing, kinds
from evogym_physics.tasks.view import ObjectView, View


def _check_numbers(value: Any, what: str, *, single: bool) -> None:
    try:
        shape = jnp.asarray(value, float).shape if value is not None else None
    except (TypeError, ValueError):
        shape = None
    if shape is None or (single and shape != ()):
        found = type(value).__name__ if shape is None else f"shape {shape}"
        raise InputError(f"{what} gives {found}. Return {'one number' if single else 'numbers'}.")


def _object(count: int) -> ObjectView:
    points, flags = jnp.zeros((count, 2)), jnp.ones(count, bool)
    return ObjectView(points, points, points, flags, jnp.arange(count), flags)


def blank_view(task: Task) -> View:
    """A view of a one-cell robot, for finding the shapes that the task's functions give."""
    item, terrain = (
        _object(task.layouts.item_points.shape[1]),
        TerrainPoints(None, jnp.zeros((0, 2))),
    )
    memory = task.memory and task.memory.start(jax.random.key(0))
    cell = jnp.ones((1, 1), jnp.int32), jnp.arange(4)[None, None]
    return View(_object(4), item, terrain, jnp.int32(0), memory, *cell)


@explain_tracing()
def _try_functions(task: Task) -> None:
    view = blank_view(task)
    if task.memory is not None:
        first = view.memory
        updated = task.memory.update(view)
        if kinds(updated) != kinds(first):
            raise InputError(
                f"the memory starts as {kinds(first)}, but is updated to {kinds(updated)}."
                " Keep its structure, shapes and types."
            )
    _check_numbers(task.reward(view, view), "reward", single=True)
    for rule in task.end_rules:
        _check_numbers(rule.holds(view), "an end rule", single=True)
    for block in task.observation:
        _check_numbers(block(view), "an observation", single=False)


def check_task(task: Task) -> None:
    """Raises InputError if one of its functions cannot be traced, or gives the wrong result."""
    jax.eval_shape(lambda: _try_functions(task))
