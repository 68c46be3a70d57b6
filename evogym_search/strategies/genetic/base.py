"""What the genetic algorithms share: survivors in fixed places, and children bred from them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from evosax.algorithms.population_based import base as evosax
from flax import struct
from jax import Array

from evogym_search import trees
from evogym_search.genes.dice import Dice, Rng, in_blocks, numpy_for
from evogym_search.strategies.base import offspring, tournament_winners
from evogym_search.strategies.breeding import Operator
from evogym_search.strategies.space import Genomes, GenomeSpace

Notes = dict[str, Any]  # arrays with an entry for each robot
# From the parents' places and genomes to their children, and which of those have a new body.
Vary = Callable[[Rng, Any, Genomes], tuple[Genomes, Any]]


@struct.dataclass
class State(evosax.State):
    """The survivors fill the first places, the preferred first. An empty place has loss inf."""

    notes: Notes
    rows: Array  # where each was among the last children, followed by the places before
    parents: Array  # (children, 2) places, or -1, from the last `ask`
    operators: Array  # (children,) the Operator that made each


@struct.dataclass
class Params(evosax.Params):
    traits: Notes  # for `init` and `tell`: what was measured of each robot besides its loss


class Brood(NamedTuple):
    genomes: Genomes
    parents: Any
    operators: Any


class Parents(NamedTuple):
    genomes: Genomes
    notes: Notes
    size: Any  # how many places are filled


class Pool(NamedTuple):
    """Those that contend for the places. Children come first, so that they win ties."""

    losses: Array
    notes: Notes


@dataclass(unsafe_hash=True, kw_only=True)  # equal ones share their compilations
class Genetic(evosax.PopulationBasedAlgorithm):
    """A solution is a genome of `space`. A loss that is not finite is a failure.

    Args:
        population: how many `ask` should give.
        rescores: whether `ask` gives what is in each place too, last, to be scored afresh.
        tournament: a parent is the best of this many survivors, drawn at random.
        body_share: the share of children with a mutated body.
    """

    space: GenomeSpace
    population: int
    rescores: bool = False
    tournament: int = 3
    body_share: float = 0.5
    is_float64: bool = field(init=False, default_factory=lambda: jax.enable_x64.value)

    def __post_init__(self) -> None:
        genome = trees.take(self.space.from_vectors(np.zeros((1, self.space.dimensions))), 0)
        super().__init__(self.children + self.places * self.rescores, genome)

    @property
    def places(self) -> int:
        raise NotImplementedError

    @property
    def children(self) -> int:
        return self._room_beside(self.places * self.rescores)

    def _room_beside(self, others: int) -> int:
        """Others may make a generation larger, but not crowd the children out."""
        return max(self.population - others, (self.population + 1) // 2)

    @property
    def _default_params(self) -> Params:
        return Params(traits={})

    def _born(self, parents: Array, traits: Notes, state: State | None) -> Notes:
        """The notes of children with the first parents in these places. `init` has no state."""
        return traits

    def _rescored(self, before: Pool, losses: Array, traits: Notes) -> Pool:
        return Pool(losses, before.notes | traits)

    def _preferred(self, pool: Pool, generation: Array) -> tuple[Array, Array]:
        """Rows of the pool, one for each place, and whether each stays. Those that do are first."""
        rows = jnp.argsort(pool.losses)[: self.places]
        return rows, jnp.isfinite(pool.losses[rows])

    def _bred(self, parents: Parents, vary: Vary, rng: Rng, rows: Any) -> Brood:
        """These rows of the children."""
        places = tournament_winners(rng, parents.size, len(rows), self.tournament)
        genomes, has_new_body = vary(rng, places, trees.take(parents.genomes, places))
        xp, places = numpy_for(rng), trees.padded(places, len(has_new_body), -1)
        operators = xp.where(has_new_body, Operator.BODY, Operator.CONTROLLER)
        return Brood(genomes, xp.column_stack([places, xp.full_like(places, -1)]), operators)

    def breed(self, rng: Rng, parents: Parents, vary: Vary) -> Brood:
        """What `ask` compiles. With a NumPy generator it runs in NumPy."""
        return in_blocks(rng, self.children, partial(self._bred, parents, vary))

    @partial(jax.jit, static_argnums=0)
    def holding(self, genomes: Genomes, losses: Array, notes: Notes, generation: int) -> State:
        """The state with these in its places, as after so many generations."""
        population, best = jax.vmap(self._ravel_solution)(genomes), jnp.argmin(losses)
        return State(
            population=population,
            fitness=losses,
            notes=notes,
            rows=jnp.arange(self.places),
            parents=jnp.full((self.children, 2), -1, int),
            operators=jnp.zeros(self.children, int),
            best_solution=population[best],
            best_fitness=losses[best],
            generation_counter=jnp.asarray(generation, int),
        )

    @partial(jax.jit, static_argnums=0)
    def init(self, key: Array, population: Genomes, fitness: Array, params: Params) -> State:
        """From a first generation of any size."""
        count = len(fitness) + self.places
        notes = self._born(jnp.full(len(fitness), -1), params.traits, None)
        pool = Pool(
            trees.padded(_failures_last(fitness), count, jnp.inf), trees.padded(notes, count)
        )
        rows, kept = self._survivors(pool, jnp.zeros((), int))
        genomes = trees.take(population, jnp.minimum(rows, len(fitness) - 1))
        return self.holding(genomes, *kept, 1).replace(rows=rows)

    def _ask(self, key: Array, state: State, params: Params) -> tuple[Array, State]:
        def vary(rng: Rng, places: Array, genomes: Genomes) -> tuple[Genomes, Array]:
            return offspring(rng, self.space, genomes, self.body_share)

        size = jnp.maximum(jnp.isfinite(state.fitness).sum(), 1)
        brood = self.breed(Dice(key), Parents(self.get_population(state), state.notes, size), vary)
        asked = jax.vmap(self._ravel_solution)(brood.genomes)
        asked = jnp.concatenate([asked, state.population]) if self.rescores else asked
        return asked, state.replace(parents=brood.parents, operators=brood.operators.astype(int))

    def _tell(
        self, key: Array, population: Array, fitness: Array, state: State, params: Params
    ) -> State:
        losses, count = _failures_last(fitness), len(fitness) - self.places * self.rescores
        parents = trees.padded(state.parents[:, 0], count, -1)
        notes = self._born(parents, trees.take(params.traits, slice(count)), state)
        old = Pool(state.fitness, state.notes)
        if self.rescores:
            traits = trees.take(params.traits, slice(count, None))
            anew = self._rescored(old, losses[count:], traits)
            # A generation in which all failed says nothing about the survivors.
            old = trees.where(jnp.isfinite(old.losses) & jnp.isfinite(losses).any(), anew, old)
        else:
            population = jnp.concatenate([population, state.population])
        pool = trees.join(Pool(losses[:count], notes), old)
        rows, kept = self._survivors(pool, state.generation_counter)
        return state.replace(
            population=population[rows], fitness=kept.losses, notes=kept.notes, rows=rows
        )

    def _survivors(self, pool: Pool, generation: Array) -> tuple[Array, Pool]:
        rows, stays = self._preferred(pool, generation)
        kept = trees.take(pool, rows)
        return rows.astype(int), kept._replace(losses=jnp.where(stays, kept.losses, jnp.inf))


def _failures_last(losses: Array) -> Array:
    return jnp.where(jnp.isfinite(losses), losses, jnp.inf).astype(float)
