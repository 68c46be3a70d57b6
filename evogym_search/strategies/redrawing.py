"""Drawing a body's genes again and again, until they give a body that is wanted."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evogym_search.genes import Values
from evogym_search.genes.dice import Dice, Rng

Attempt = Callable[[Rng, Any], tuple[Values, Any]]  # for rows: new values, and which are good

_TRIES = 20
_SHARE_AT_ONCE, _FEWEST_AT_ONCE = 1 / 16, 16


def redrawn(rng: Rng, values: Values, is_due: np.ndarray, attempt: Attempt) -> Values:
    """The rows that are due get new values, if a few attempts find good ones."""
    values, rows = {name: np.array(array) for name, array in values.items()}, np.flatnonzero(is_due)
    for _ in range(_TRIES if values else 0):
        if len(rows) == 0:
            break
        drawn, is_good = attempt(rng, rows)
        for name, array in values.items():
            array[rows[is_good]] = drawn[name][is_good]
        rows = rows[~is_good]
    return values


def redrawn_under_jit(dice: Dice, values: Values, is_due: Array, attempt: Attempt) -> Values:
    """The same. Each turn takes a few of the rows still due, so a stubborn one costs little."""
    count = len(is_due)
    width = min(count, max(_FEWEST_AT_ONCE, int(_SHARE_AT_ONCE * count)))

    def turn(carry: tuple[Values, Array, Array]) -> tuple[Values, Array, Array]:
        values, tries, key = carry
        rows = jnp.flatnonzero(tries, size=width, fill_value=count)  # writes there are dropped
        drawn, is_good = attempt(own := Dice(key), rows)
        places = jnp.where(is_good, rows, count)
        values = jax.tree.map(lambda old, new: old.at[places].set(new, mode="drop"), values, drawn)
        tries = tries.at[rows].set(jnp.where(is_good, 0, tries[rows] - 1), mode="drop")
        return values, tries, own.key()

    start = values, _TRIES * is_due.astype(jnp.int32), dice.key()
    return jax.lax.while_loop(lambda carry: carry[1].any(), turn, start)[0] if values else values
