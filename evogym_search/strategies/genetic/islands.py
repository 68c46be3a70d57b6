"""Small genetic algorithms that race one another, and that are not fooled by luck."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

from evogym_search import trees
from evogym_search.genes.dice import Rng, numpy_for
from evogym_search.strategies.base import tournament_winners
from evogym_search.strategies.breeding import Operator
from evogym_search.strategies.genetic.base import Brood, Genetic, Notes, Parents, Pool, State, Vary
from evogym_search.strategies.space import Genomes

_REMEMBERED = 4  # scores; older ones fade from a survivor's mean, in case the cases drift
_LOOKING_BACK = 80  # the mean of the steps by which a late mutation precedes the end of an episode


@dataclass(unsafe_hash=True, kw_only=True)
class RacingIslands(Genetic):
    """The settings are those of `Islands`. The trait `steps` is how long each episode lasted.

    A survivor's loss is its mean over its `trials`, and `spread` sums their squared distances
    from that mean.
    """

    islands: int = 8
    halve_every: int = 15
    survivor_share: float = 0.125
    crossover_share: float = 0.2
    late_share: float = 0.6
    tournament: int = 2
    body_share: float = 0.4

    @property
    def places(self) -> int:
        return max(2 * self.islands, round(self.survivor_share * self.population))

    def _couples(self, rng: Rng, parents: Parents, rows: Any) -> list[Any]:
        """The places of two parents for each row. The islands take turns."""
        xp = numpy_for(rng)
        homes = parents.notes["island"]
        homes = xp.where(xp.arange(len(homes)) < parents.size, homes, self.islands)
        by_island = xp.argsort(homes, stable=True)
        starts = xp.searchsorted(homes[by_island], xp.arange(self.islands + 1))
        sizes = xp.diff(starts)
        home = xp.argsort(sizes == 0, stable=True)[rows % xp.count_nonzero(sizes)]
        # Island by island, which is the order of draws that stored runs go on in.
        order = xp.argsort(xp.tile(home, 2), stable=True)
        home = xp.tile(home, 2)[order]
        winners = tournament_winners(rng, sizes[home, None], len(home), self.tournament)
        return list(by_island[starts[home] + winners][xp.argsort(order)].reshape(2, -1))

    def _bred(self, parents: Parents, vary: Vary, rng: Rng, rows: Any) -> Brood:
        xp, (places, mates) = numpy_for(rng), self._couples(rng, parents, rows)
        first, second = trees.take(parents.genomes, places), trees.take(parents.genomes, mates)
        is_crossed = (rng.random(len(rows)) < self.crossover_share) & (places != mates)
        genomes = trees.where(is_crossed, self.space.cross(rng, first, second), first)
        genomes, has_new_body = vary(rng, places, genomes)
        late, is_late = self._late_mutants(rng, first, parents.notes["steps"][places])
        operators = xp.where(
            is_crossed,
            xp.where(has_new_body, Operator.CROSSED_BODY, Operator.CROSSED_CONTROLLER),
            xp.where(has_new_body, Operator.BODY, Operator.CONTROLLER),
        )
        return Brood(
            trees.where(is_late, late, genomes),
            xp.column_stack([places, xp.where(is_crossed & ~is_late, mates, -1)]),
            xp.where(is_late, Operator.LATE, operators),
        )

    def _late_mutants(self, rng: Any, parents: Genomes, ends: Any) -> tuple[Genomes, Any]:
        """One for each parent, whose episode ended at that step; and which of them to use."""
        steps = (ends - 1 - rng.exponential(_LOOKING_BACK, len(ends))).astype(int) % ends
        if (late := self.space.controller.mutate_from(rng, parents["controller"], steps)) is None:
            return parents, numpy_for(rng).zeros(len(ends), bool)
        return parents | {"controller": late}, rng.random(len(ends)) < self.late_share

    def _born(self, parents: Array, traits: Notes, state: State | None) -> Notes:
        count = len(parents)
        homes = state.notes["island"][parents] if state else jnp.arange(count) % self.islands
        ones = jnp.ones(count, int)
        steps = jnp.maximum(traits.get("steps", ones), 1).astype(int)
        return {"island": homes, "trials": ones, "steps": steps, "spread": jnp.zeros(count)}

    def _rescored(self, before: Pool, losses: Array, traits: Notes) -> Pool:
        """Welford's update. One refused episode is the end of a survivor."""
        trials, is_scored = before.notes["trials"] + 1, jnp.isfinite(losses)
        change = jnp.where(is_scored, losses - before.losses, 0)
        means = before.losses + change / jnp.minimum(trials, _REMEMBERED)
        spread = before.notes["spread"] + change**2 * (trials - 1) / trials
        notes = before.notes | {"trials": trials, "spread": spread}
        return Pool(jnp.where(is_scored, means, jnp.inf), notes)

    def _per_island(self, homes: Array, values: Array) -> Array:
        """Sums that repeat to the bit, which a scatter's do not on a GPU."""
        return jnp.where(homes == jnp.arange(self.islands)[:, None], values, 0).sum(axis=1)

    def _best_of_each(self, homes: Array, is_proven: Array, places: Any) -> list[Array]:
        """Which rows get their island's places, of rows in order of island and then of merit.

        Half the places are for those scored more than once, whom luck could crowd out. The
        second result says which rows get those.
        """

        def ahead(is_counted: Array) -> Array:
            counts = jnp.cumsum(is_counted) - is_counted
            return counts - counts[starts][homes]

        starts = jnp.searchsorted(homes, jnp.arange(self.islands + 1))
        is_first = is_proven & (ahead(is_proven) < places // 2)
        left = places - self._per_island(homes, is_first)[homes]
        return [(homes < self.islands) & (is_first | (ahead(~is_first) < left)), is_first]

    def _preferred(self, pool: Pool, generation: Array) -> tuple[Array, Array]:
        homes = jnp.where(jnp.isfinite(pool.losses), pool.notes["island"], self.islands)
        trials, spread = pool.notes["trials"], pool.notes["spread"]
        variances = self._per_island(homes, spread) / self._per_island(homes, trials - 1).clip(1)
        feared = pool.losses + jnp.sqrt(variances[homes] / trials.clip(1))
        order = jnp.lexsort((feared, homes))
        homes, feared, is_proven = homes[order], feared[order], trials[order] > 1

        is_leader, _ = self._best_of_each(homes, is_proven, 2)
        leaders = self._per_island(homes, is_leader)
        means = self._per_island(homes, jnp.where(is_leader, feared, 0)) / leaders
        standing = jnp.argsort(jnp.argsort(jnp.where(leaders > 0, means, jnp.inf)))
        left = jnp.count_nonzero(leaders).clip(1)
        left = jnp.where((generation + 1) % self.halve_every == 0, (left + 1) // 2, left)

        places = jnp.round(self.survivor_share * self.population / left).astype(int)
        stays, is_first = self._best_of_each(homes, is_proven, places.clip(2, self.places // left))
        stays &= standing[homes] < left
        rows = jnp.lexsort((~is_first, homes, jnp.where(stays, feared, jnp.inf)))[: self.places]
        return order[rows], stays[rows]
