"""The benchmark's rewards and end rules, quirks and all: published scores depend on them.

Each reward takes the views before and after a step. Lengths are in world units. They use only
operators, so that they run on the host's views too.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from jax import Array

from evogym_physics.tasks.definition import EndRule, Reward
from evogym_physics.tasks.view import View


def gain(measure: Callable[[View], Array]) -> Reward:
    """The reward that pays for each step's increase in a measure."""
    return lambda before, after: measure(after) - measure(before)


walk = gain(lambda view: view.robot.x)
climb = gain(lambda view: view.robot.y)
widen = gain(lambda view: view.robot.size[0])
heighten = gain(lambda view: view.robot.size[1])
expand = gain(lambda view: 10 * view.robot.area)
shrink = gain(lambda view: -10 * view.robot.area)
climb_and_walk = gain(lambda view: view.robot.y + 0.2 * view.robot.x)

_item_travel = gain(lambda view: view.item.x)
_item_rise = gain(lambda view: view.item.y)
_approach = gain(lambda view: -abs(view.item.x - view.robot.x))


def _item_sag(before: View, after: View, below: Array | float) -> Array:
    """One-sided: the step that falls below the height is charged, the one back is not refunded."""
    return 10 * _item_rise(before, after) * (after.item.y < below)


def jump(before: View, after: View) -> Array:
    return 10 * climb(before, after) - 5 * abs(walk(before, after))


def wraps(was: Any, now: Any) -> Any:
    """1 if an angle passed 2π upward, -1 if downward, else 0."""
    low, high = np.pi / 3, 5 * np.pi / 3
    return 1 * ((was > high) & (now < low)) - 1 * ((was < low) & (now > high))


def flip(before: View, after: View) -> Array:
    was, now = before.robot.angle, after.robot.angle
    return now - was + 2 * np.pi * wraps(was, now)


def balance(x: float, y: float) -> Reward:
    return gain(lambda view: -abs(view.robot.x - x) - abs(view.robot.y - y))


def carry(before: View, after: View, *, below: float = 0.3) -> Array:
    travel = 0.5 * walk(before, after) + 0.5 * _item_travel(before, after)
    return travel + _item_sag(before, after, below)


def carry_downstairs(before: View, after: View) -> Array:
    """EvoGym works out a term for delivering the package, and then discards it."""
    approach = abs(before.robot.x - 4.0) - abs(after.robot.x - 4.0)
    return approach + _item_sag(before, after, below=0.6 - 0.2 * (after.item.x > 2.0))


def push(before: View, after: View, *, below: float = 0.0) -> Array:
    travel = 0.5 * walk(before, after) + 0.75 * _item_travel(before, after)
    return travel + _approach(before, after) + _item_sag(before, after, below)


def throw(before: View, after: View) -> Array:
    backing_away = (0.5 * (after.robot.x < 0) - 0.25) * walk(before, after)
    return _item_travel(before, after) + backing_away


def lift(before: View, after: View) -> Array:
    drift = abs(after.item.x - 0.55) - abs(before.item.x - 0.55)
    sag = 20 * climb(before, after) * (after.robot.y < 0.3)
    return 10 * _item_rise(before, after) - 10 * drift + sag


def catch(before: View, after: View, *, below: float = 0.5) -> Array:
    return _approach(before, after) + _item_sag(before, after, below)


def topple(before: View, after: View) -> Array:
    rise = _item_rise(before, after)
    return _approach(before, after) + abs(_item_travel(before, after)) + 3 * abs(rise) - 10 * rise


def slide(before: View, after: View) -> Array:
    return _approach(before, after) + _item_travel(before, after)


def passes_x(line: float, amount: float = 1.0) -> EndRule:
    return EndRule(lambda view: view.robot.x > line, amount)


def passes_y(line: float, amount: float = 1.0) -> EndRule:
    return EndRule(lambda view: view.robot.y > line, amount)


def tilts(degrees: float) -> EndRule:
    limit = np.radians(degrees)
    return EndRule(lambda view: abs(view.robot.angle - np.pi) < np.pi - limit, -3.0)


falls = EndRule(lambda view: view.robot.y < 0.4, -3.0)
leaves_left = EndRule(lambda view: view.robot.x < 0.1, 0.0)
# The beam tasks mean to end when the beam falls, but EvoGym tests its x.
item_leaves_left = EndRule(lambda view: view.item.x < 0.2, 1.0)
