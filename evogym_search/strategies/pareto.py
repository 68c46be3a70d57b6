"""Selection by Pareto fronts: age-fitness (Schmidt and Lipson 2011), or a user's objectives."""

from typing import Any

import moocore
import numpy as np

from evogym_search.checks import check_flag, check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.breeding import Breeding
from evogym_search.strategies.individuals import Individuals


def front_numbers(scores: np.ndarray) -> np.ndarray:
    """For (N, objectives): 0 for those that none dominates, 1 for the next front, and so on."""
    return moocore.pareto_rank(scores, maximise=True)


class Pareto(Breeding):
    """Keeps the robots that no other beats in every objective.

    Args:
        age: whether youth is one more objective. A child is as old as its line, and a few random
            newcomers join every generation, so new bodies get time to find their controllers.
        newcomer_share: of each generation, with `age`.
        survivor_share, tournament, body_mutation_share: as in the genetic algorithm.
    """

    takes_objectives = True

    def __init__(
        self,
        *,
        age: bool = True,
        newcomer_share: float = 0.06,
        survivor_share: float = 0.5,
        tournament: int = 3,
        body_mutation_share: float = 0.5,
        **context: Any,
    ) -> None:
        from evogym_search.strategies.genetic import ParetoSelection

        super().__init__(**context)
        check_flag("strategy.age", age)
        check_number("strategy.newcomer_share", newcomer_share, 0, 0.9)
        check_number("strategy.survivor_share", survivor_share, 0, 100)
        check_number("strategy.tournament", tournament, 1, 1000, whole=True)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        self._set_algorithm(
            ParetoSelection,
            age=age,
            newcomer_share=newcomer_share,
            survivor_share=survivor_share,
            tournament=tournament,
            body_share=body_mutation_share,
        )

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        self._select(scored, {"other_losses": -scored.objectives[:, 1:]})

    def tables(self) -> dict[str, dict[str, Any]]:
        if self._survivors is None or self._survivors.objectives.shape[1] == 1:
            return {}
        front = self._survivors.take(front_numbers(self._survivors.objectives) == 0)
        scores = {f"objective_{i}": column for i, column in enumerate(front.objectives.T)}
        return {"front": {"id": front.ids, **scores, "reward": front.reward, "body": front.bodies}}

    def save(self) -> dict[str, Any]:
        if self._survivors is None:
            return {}
        age = int(self._state.generation_counter)
        return {"survivors": self._survivors, "founded": self._notes["founded"], "age": age}

    def load(self, saved: dict[str, Any]) -> None:
        self._survivors = None
        if survivors := Individuals.restored(saved.get("survivors")):
            age = int(saved.get("age", survivors.generations.max() + 1))
            others = -survivors.objectives[:, 1:]
            self._take_back(survivors, age, founded=saved["founded"], other_losses=others)
