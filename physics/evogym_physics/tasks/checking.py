"""Tries a task's functions on abstract arrays, so that a mistake shows before anything runs."""

import inspect
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from evogym_physics.errors import InputError
from evogym_physics.tasks.definition import Task
from evogym_physics.tasks.scans import TerrainPoints
from evogym_physics.tasks.view import ObjectView, View


def _call(function: Callable[..., Any], what: str, form: str, *arguments: Any) -> Any:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        raise InputError(f"{what} must be a function of ({form}).") from None
    return function(*arguments)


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
    start = task.memory and task.memory.start
    memory = start and _call(start, "memory.start", "key", jax.random.key(0))
    cell = jnp.ones((1, 1), jnp.int32), jnp.arange(4)[None, None]
    return View(_object(4), item, terrain, jnp.int32(0), memory, *cell)


def _kinds(tree: Any) -> Any:
    return jax.tree.map(lambda leaf: jax.typeof(leaf).str_short(), tree)


def _try_functions(task: Task) -> None:
    view = blank_view(task)
    if task.memory is not None:
        first = view.memory
        updated = _call(task.memory.update, "memory.update", "view", view)
        if _kinds(updated) != _kinds(first):
            raise InputError(
                f"the memory starts as {_kinds(first)}, but is updated to {_kinds(updated)}."
                " Keep its structure, shapes and types."
            )
    reward = _call(task.reward, "reward", "before, after", view, view)
    _check_numbers(reward, "reward", single=True)
    for rule in task.end_rules:
        _check_numbers(_call(rule.holds, "an end rule", "view", view), "an end rule", single=True)
    for block in task.observation:
        _check_numbers(_call(block, "an observation", "view", view), "an observation", single=False)


def check_task(task: Task) -> None:
    """Raises InputError if one of its functions has the wrong arguments or result."""
    jax.eval_shape(lambda: _try_functions(task))
