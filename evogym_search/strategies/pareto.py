"""Selection by Pareto fronts: age-fitness (Schmidt and Lipson 2011), or a user's objectives."""

from typing import Any

import moocore
import numpy as np
from numpy.random import Generator

from evogym_search.checks import check_flag, check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.base import Strategy, tournament_winners
from evogym_search.strategies.individuals import Candidates, Individuals, join_candidates


def front_numbers(scores: np.ndarray) -> np.ndarray:
    """For (N, objectives): 0 for those that none dominates, 1 for the next front, and so on."""
    return moocore.pareto_rank(scores, maximise=True)


def _room_around(scores: np.ndarray, fronts: np.ndarray) -> np.ndarray:
    """NSGA-II's crowding distance (Deb et al. 2002)."""
    room = np.zeros(len(scores))
    for front in range(fronts.max() + 1):
        rows = np.flatnonzero(fronts == front)
        for column in scores[rows].T:
            order = np.argsort(column, kind="stable")
            ordered = column[order]
            room[rows[order[1:-1]]] += (ordered[2:] - ordered[:-2]) / (np.ptp(column) or 1)
            room[rows[order[[0, -1]]]] = np.inf
    return room


class Pareto(Strategy):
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
        super().__init__(**context)
        check_flag("strategy.age", age)
        check_number("strategy.newcomer_share", newcomer_share, 0, 0.9)
        check_number("strategy.survivor_share", survivor_share, 0, 100)
        check_number("strategy.tournament", tournament, 1, 1000, whole=True)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        self._age, self._tournament, self._body_share = age, tournament, body_mutation_share
        self._newcomers = int(np.ceil(newcomer_share * self.population)) if age else 0
        self._survivor_count = max(2, round(survivor_share * self.population))
        self._survivors: Individuals | None = None  # in the order in which they are preferred
        self._founded = np.zeros(0, int)  # the generation in which each one's line began
        self._asked_founded = np.zeros(0, int)

    def ask(self, rng: Generator) -> Candidates:
        survivors = self._survivors
        if survivors is None:
            return self.founding(rng)
        count = self._room_for_children(self._newcomers + survivors.size * self.cases_change)
        ranks = tournament_winners(rng, survivors.size, count, self._tournament)
        groups = [self.children(rng, survivors.take(ranks), self._body_share)]
        founded = [self._founded[ranks]]
        if self.cases_change:
            groups, founded = [*groups, survivors.again()], [*founded, self._founded]
        if self._newcomers:
            groups.append(Candidates(self.space.sample(rng, self._newcomers), None, "random"))
        self._asked_founded = np.concatenate(founded)
        return join_candidates(*groups)

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        founded = np.concatenate(
            [self._asked_founded, scored.generations[len(self._asked_founded) :]]
        )
        pool = scored
        if not self.cases_change:
            pool, founded = scored.joined(self._survivors), np.concatenate([founded, self._founded])
        rows = np.flatnonzero(np.isfinite(pool.fitness))
        if len(rows) == 0:
            return
        scores = np.column_stack([pool.objectives, founded] if self._age else [pool.objectives])
        fronts = front_numbers(scores[rows])
        has_trade_offs = pool.objectives.shape[1] > 1
        merit = _room_around(scores[rows], fronts) if has_trade_offs else pool.fitness[rows]
        kept = rows[np.lexsort((-merit, fronts))[: self._survivor_count]]
        if not has_trade_offs:  # youth earns a place, and fitness earns children
            kept = kept[np.argsort(-pool.fitness[kept], kind="stable")]
        self._survivors, self._founded = pool.take(kept), founded[kept]

    def members(self) -> Individuals | None:
        return self._survivors

    def tables(self) -> dict[str, dict[str, Any]]:
        if self._survivors is None or self._survivors.objectives.shape[1] == 1:
            return {}
        front = self._survivors.take(front_numbers(self._survivors.objectives) == 0)
        scores = {f"objective_{i}": column for i, column in enumerate(front.objectives.T)}
        return {"front": {"id": front.ids, **scores, "reward": front.reward, "body": front.bodies}}

    def save(self) -> dict[str, Any]:
        return {"survivors": self._survivors, "founded": self._founded}

    def load(self, saved: dict[str, Any]) -> None:
        self._survivors = Individuals.restored(saved.get("survivors"))
        self._founded = saved["founded"]
