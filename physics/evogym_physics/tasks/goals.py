"""BidirectionalWalker-v0's list of goals."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from evogym_physics.constants import CELL_SIZE
from evogym_physics.tasks.definition import EndRule, Memory
from evogym_physics.tasks.view import View

# In cells: goals are drawn from this range until the path through them is long enough.
FIRST_CELL, LAST_CELL, START_CELL, PATH_CELLS = 20, 49, 35, 100
REACHED_WITHIN = 0.2
# EvoGym's list has no bound. It averages 11 goals; the odds of needing 64 are below 1e-25.
_MOST_GOALS = 64


class Goals(NamedTuple):
    x: Array  # (_MOST_GOALS,), world units
    total: Array  # () int, how many are in use
    reached: Array  # () int
    shown: Array  # () int: the observation lags a step behind, as in EvoGym


def _draw(key: Array) -> Goals:
    cells = jax.random.randint(key, (_MOST_GOALS,), FIRST_CELL, LAST_CELL + 1, jnp.int32)
    path = jnp.cumsum(abs(jnp.diff(cells, prepend=START_CELL)))
    total = jnp.sum(path[:-1] < PATH_CELLS, dtype=jnp.int32) + 1
    return Goals(cells.astype(float) * CELL_SIZE, total, jnp.int32(0), jnp.int32(0))


def _update(view: View) -> Goals:
    goals: Goals = view.memory
    xp = goals.x.__array_namespace__()  # NumPy, on the host
    index = xp.arange(_MOST_GOALS, dtype=xp.int32)
    remains = (index >= goals.reached) & (abs(goals.x - view.robot.x) >= REACHED_WITHIN)
    reached = xp.minimum(goals.total, index.min(where=remains, initial=_MOST_GOALS))
    return goals._replace(reached=reached, shown=goals.reached)


memory = Memory(_draw, _update)
all_reached = EndRule(lambda view: view.memory.reached == view.memory.total, 1.0)


def observation(view: View) -> Array:
    goals: Goals = view.memory
    goal = goals.x[goals.shown]
    xp = goals.x.__array_namespace__()
    return xp.stack([goals.shown.astype(goal.dtype), goal, goal - view.robot.x])


def approach(goal: Array | float, before: View, after: View) -> Array:
    return abs(goal - before.robot.x) - abs(goal - after.robot.x)


def reward(before: View, after: View) -> Array:
    goals: Goals = after.memory
    return approach(goals.x[goals.reached - (goals.reached == goals.total)], before, after)
