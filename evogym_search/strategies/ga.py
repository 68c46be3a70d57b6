"""A (μ + λ) genetic algorithm with mutation only, over body and controller together."""

from typing import Any

import numpy as np
from numpy.random import Generator

from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.breeding import Breeding
from evogym_search.strategies.individuals import Candidates, Individuals

_PROGRESS = 0.01  # the share by which the best survivor must improve to count as progress
_PATIENCE_GROWTH = 1.5  # with each restart, so that a long run still gets to dig deep


class GeneticAlgorithm(Breeding):
    """When the cases change, the survivors take up part of each generation, to be scored afresh.

    Args:
        survivor_share: μ over the population. The best μ of parents and children survive.
        tournament: a parent is the best of this many survivors, drawn at random.
        body_mutation_share: the share of children with a mutated body. All have a mutated
            controller.
        restart_after: generations without progress after which it starts over, since bodies
            converge early. It never does if this is None, or if the cases change.
    """

    def __init__(
        self,
        *,
        survivor_share: float = 0.25,
        tournament: int = 3,
        body_mutation_share: float = 0.5,
        restart_after: int | None = 20,
        **context: Any,
    ) -> None:
        from evogym_search.strategies.genetic import MuPlusLambda

        super().__init__(**context)
        if restart_after is not None:
            check_number("strategy.restart_after", restart_after, 1, whole=True)
        check_number("strategy.survivor_share", survivor_share, 0, 100)
        check_number("strategy.tournament", tournament, 1, 1000, whole=True)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        self._set_algorithm(
            MuPlusLambda,
            survivor_share=survivor_share,
            tournament=tournament,
            body_share=body_mutation_share,
        )
        self._fitness_at_progress, self._stalled_for = -np.inf, 0
        self._patience = np.inf if restart_after is None or self.cases_change else restart_after

    def ask(self, rng: Generator) -> Candidates:
        return self.founding(rng) if self._stalled_for >= self._patience else super().ask(rng)

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        if self._stalled_for >= self._patience:
            self._survivors, self._fitness_at_progress = None, -np.inf
            self._stalled_for, self._patience = 0, _PATIENCE_GROWTH * self._patience
        super().tell(scored, measures)
        if self._survivors is not None:
            fitness = self._survivors.fitness[0]
            self._stalled_for += 1
            if fitness - self._fitness_at_progress > _PROGRESS * abs(fitness):
                self._fitness_at_progress, self._stalled_for = fitness, 0

    def save(self) -> dict[str, Any]:
        progress = self._fitness_at_progress, self._stalled_for, self._patience
        return {"survivors": self._survivors, "progress": np.array(progress, float)}

    def load(self, saved: dict[str, Any]) -> None:
        self._take_back(Individuals.restored(saved.get("survivors")))
        self._fitness_at_progress, self._stalled_for, self._patience = saved["progress"]
