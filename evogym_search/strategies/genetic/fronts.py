"""Selection by Pareto fronts: age-fitness (Schmidt and Lipson 2011), NSGA-II (Deb et al. 2002)."""

import math
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from evogym_search import trees
from evogym_search.genes.dice import Rng, in_blocks, numpy_for
from evogym_search.strategies.breeding import Operator
from evogym_search.strategies.genetic.base import Brood, Genetic, Notes, Parents, Pool, State, Vary


def fronts_of(losses: Array) -> Array:
    """For (objectives, N): 0 for those that none dominates, 1 for the next front, and so on.

    In lexical order each follows all that dominate it, so one pass does, with no N by N table.
    """

    def place(fronts: Array, row: Array) -> tuple[Array, None]:
        is_no_worse = jax.tree.reduce(jnp.logical_and, [loss <= loss[row] for loss in losses])
        is_better = jax.tree.reduce(jnp.logical_or, [loss < loss[row] for loss in losses])
        return fronts.at[row].set(jnp.where(is_no_worse & is_better, fronts + 1, 0).max()), None

    return jax.lax.scan(place, jnp.zeros(losses.shape[1], jnp.int32), jnp.lexsort(losses))[0]


def _room_around(fronts: Array, losses: Array) -> Array:
    """One objective's part of the crowding distance."""
    order = jnp.lexsort((-losses, fronts))
    front, loss = fronts[order], losses[order]
    first, last = jnp.searchsorted(front, front), jnp.searchsorted(front, front, "right") - 1
    span, places = loss[first] - loss[last], jnp.arange(len(order))
    room = (jnp.roll(loss, 1) - jnp.roll(loss, -1)) / jnp.where(span > 0, span, 1)
    return losses.at[order].set(jnp.where((places == first) | (places == last), jnp.inf, room))


@dataclass(unsafe_hash=True, kw_only=True)
class ParetoSelection(Genetic):
    """The trait `other_losses`, (N, objectives − 1), holds the objectives after the first.

    Args:
        age: whether youth is one more objective.
        newcomer_share: of each generation, with `age`: random robots, which found new lines.
    """

    age: bool = True
    newcomer_share: float = 0.06
    survivor_share: float = 0.5

    @property
    def places(self) -> int:
        return max(2, round(self.survivor_share * self.population))

    @property
    def _newcomers(self) -> int:
        return math.ceil(self.newcomer_share * self.population) * self.age

    @property
    def children(self) -> int:
        return self._newcomers + self._room_beside(self._newcomers + self.places * self.rescores)

    def breed(self, rng: Rng, parents: Parents, vary: Vary) -> Brood:
        xp, count = numpy_for(rng), self._newcomers
        brood = in_blocks(rng, self.children - count, partial(self._bred, parents, vary))
        if not count:
            return brood
        origins = xp.full((count, 2), -1), xp.full(count, Operator.RANDOM)
        return trees.join(brood, Brood(self.space.sample(rng, count), *origins))

    def _born(self, parents: Array, traits: Notes, state: State | None) -> Notes:
        """`founded` is the generation in which a robot's line began."""
        founded = jnp.zeros(len(parents), int)
        if state is not None:
            inherited = state.notes["founded"][parents]
            founded = jnp.where(parents < 0, state.generation_counter, inherited)
        return {"founded": founded, "other_losses": jnp.zeros((len(parents), 0))} | traits

    def _preferred(self, pool: Pool, generation: Array) -> tuple[Array, Array]:
        others, is_scored = list(pool.notes["other_losses"].T), jnp.isfinite(pool.losses)
        losses = jnp.stack([pool.losses, *others, *[-pool.notes["founded"]] * self.age])
        fronts = fronts_of(jnp.where(is_scored, losses, jnp.inf))  # the failed come last
        merit = -pool.losses
        if others:
            merit = jax.vmap(partial(_room_around, fronts))(jnp.where(is_scored, losses, 0)).sum(0)
        rows = jnp.lexsort((-merit, fronts))[: self.places]
        if not others:  # youth earns a place, and fitness earns children
            rows = rows[jnp.argsort(pool.losses[rows])]
        return rows, is_scored[rows]
