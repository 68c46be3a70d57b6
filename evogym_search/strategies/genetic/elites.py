"""MAP-Elites (Mouret and Clune 2015)."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array

from evogym_search.strategies.genetic.base import Genetic, Pool


@dataclass(unsafe_hash=True, kw_only=True)
class EliteArchive(Genetic):
    """The best robot of each cell survives. The trait `bins`, (N, descriptors), is its cell.

    Only filled cells take room. If more than `room` are filled, the worst elites go.
    """

    room: int

    @property
    def places(self) -> int:
        return self.room

    def _preferred(self, pool: Pool, generation: Array) -> tuple[Array, Array]:
        by_cell = jnp.lexsort((pool.losses, *pool.notes["bins"].T))
        is_elite = jnp.diff(pool.notes["bins"][by_cell], axis=0, prepend=-1).any(axis=1)
        losses = pool.losses.at[by_cell].set(jnp.where(is_elite, pool.losses[by_cell], jnp.inf))
        return super()._preferred(pool._replace(losses=losses), generation)
