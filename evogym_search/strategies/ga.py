"""A (μ + λ) genetic algorithm with mutation only, over body and controller together."""

from typing import Any

import jax
import jax.numpy as jnp
from evosax.algorithms.base import EvolutionaryAlgorithm, Params, State
from flax import struct
from jax import Array

from evogym_search.checks import check_number
from evogym_search.genome import GenomeSpace

OPERATORS = ("random", "controller", "body+controller")
NO_PARENT = -1

_PROGRESS = 0.01  # the share by which the best survivor must improve to count as progress
_PATIENCE_GROWTH = 1.5  # with each restart, so that a long run still gets to dig deep


@struct.dataclass
class GAState(State):
    survivors: Array  # (μ, dimensions), best first
    losses: Array  # (μ,); infinite where a slot is empty
    ids: Array  # (μ,) int: generation · λ + place in that generation
    parents: Array  # (λ,) int, the id of the parent of each child of the last `ask`
    operators: Array  # (λ,) int, into OPERATORS
    loss_at_progress: Array  # (), the best survivor's when it last made progress
    stalled_for: Array  # () int, generations since then
    patience: Array  # ()


class GeneticAlgorithm(EvolutionaryAlgorithm):
    """Like every evosax algorithm it minimises. Its first `ask` draws random genomes.

    Args:
        population_size: λ, the children in a generation.
        space: draws and mutates genomes.
        survivor_share: μ over λ. The best μ of parents and children survive.
        tournament: a parent is the best of this many survivors, drawn at random.
        body_mutation_share: the share of children with a mutated body. All have a mutated
            controller.
        restart_after: generations without progress after which it starts over from random genomes,
            since bodies converge early. None never does.
    """

    operators = OPERATORS

    def __init__(
        self,
        population_size: int,
        space: GenomeSpace,
        survivor_share: float = 0.25,
        tournament: int = 3,
        body_mutation_share: float = 0.5,
        restart_after: int | None = 20,
    ) -> None:
        if restart_after is not None:
            check_number("strategy.restart_after", restart_after, 1, whole=True)
        check_number("strategy.survivor_share", survivor_share, 0, 100)
        check_number("strategy.tournament", tournament, 1, 1000, whole=True)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        shapes = jax.eval_shape(space.sample, jax.random.key(0))
        super().__init__(
            population_size, jax.tree.map(lambda s: jnp.zeros(s.shape, s.dtype), shapes)
        )
        self.space = space
        self.survivor_count = max(1, round(survivor_share * population_size))
        self.tournament = tournament
        self.restart_after = jnp.inf if restart_after is None else restart_after
        self.body_mutation_share = body_mutation_share if space.body.evolves else 0.0

    @property
    def _default_params(self) -> Params:
        return Params()

    def _init(self, key: Array, params: Params) -> GAState:
        fields: dict[str, Any] = {
            "best_solution": self.solution_flat,
            "best_fitness": jnp.array(jnp.inf, float),
            "generation_counter": jnp.int32(0),
            "survivors": jnp.zeros((self.survivor_count, self.num_dims)),
            "losses": jnp.full(self.survivor_count, jnp.inf, float),
            "ids": jnp.full(self.survivor_count, NO_PARENT, jnp.int32),
            "parents": jnp.full(self.population_size, NO_PARENT, jnp.int32),
            "operators": jnp.zeros(self.population_size, jnp.int32),
            "loss_at_progress": jnp.array(jnp.inf, float),
            "stalled_for": jnp.int32(0),
            "patience": jnp.array(self.restart_after, float),
        }
        return GAState(**fields)

    def _ask(self, key: Array, state: GAState, params: Params) -> tuple[Array, GAState]:
        keys = jax.random.split(key, self.population_size)
        children, parents, operators = jax.vmap(self._breed, in_axes=(0, None))(keys, state)
        return children, state.replace(parents=parents, operators=operators)

    def _breed(self, key: Array, state: GAState) -> tuple[Array, Array, Array]:
        parent_key, choice_key, body_key, controller_key, random_key = jax.random.split(key, 5)
        alive = jnp.sum(jnp.isfinite(state.losses))
        rank = jax.random.randint(parent_key, (self.tournament,), 0, alive).min()
        parent = self._unravel_solution(state.survivors[rank])

        mutates_body = jax.random.bernoulli(choice_key, self.body_mutation_share)
        body = jax.tree.map(
            lambda new, old: jnp.where(mutates_body, new, old),
            self.space.body.mutate(body_key, parent["body"]),
            parent["body"],
        )
        controller = self.space.controller.mutate(controller_key, parent["controller"])
        child = self._ravel_solution({"body": body, "controller": controller})
        newcomer = self._ravel_solution(self.space.sample(random_key))
        return (
            jnp.where(alive > 0, child, newcomer),
            jnp.where(alive > 0, state.ids[rank], NO_PARENT),
            jnp.where(alive > 0, 1 + mutates_body, 0).astype(jnp.int32),
        )

    def _tell(
        self, key: Array, population: Array, fitness: Array, state: GAState, params: Params
    ) -> GAState:
        places = jnp.arange(self.population_size, dtype=jnp.int32)
        ids = state.generation_counter * self.population_size + places
        # Children come first, so that they win ties and the population can drift along a plateau.
        losses = jnp.concatenate([jnp.where(jnp.isfinite(fitness), fitness, jnp.inf), state.losses])
        best = jnp.argsort(losses, stable=True)[: self.survivor_count]
        state = state.replace(
            survivors=jnp.concatenate([population, state.survivors])[best],
            losses=losses[best],
            ids=jnp.concatenate([ids, state.ids])[best],
        )
        return self._restart_if_stalled(state)

    def _restart_if_stalled(self, state: GAState) -> GAState:
        loss = state.losses[0]
        has_progressed = state.loss_at_progress - loss > _PROGRESS * abs(loss)
        stalled_for = jnp.where(has_progressed, 0, state.stalled_for + 1)
        restarts = stalled_for >= state.patience
        mark = jnp.where(has_progressed, loss, state.loss_at_progress)
        return state.replace(
            losses=jnp.where(restarts, jnp.inf, state.losses),
            loss_at_progress=jnp.where(restarts, jnp.inf, mark),
            stalled_for=jnp.where(restarts, 0, stalled_for),
            patience=jnp.where(restarts, _PATIENCE_GROWTH, 1) * state.patience,
        )
