"""Bodies evolve outside; inside, each new body's controller is tuned before the body is judged."""

from typing import Any

import numpy as np
from numpy.random import Generator

from evogym_search import genes, trees
from evogym_search.checks import check_choice, check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.base import Strategy, tournament_winners
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.tuner import Tuner

INHERITANCE = "none", "darwinian", "lamarckian"


class TwoLevel(Strategy):
    """A generation of the run is one round of tuning, for population / samples bodies.

    A survivor keeps its score even when the cases change.

    Args:
        inheritance: what a new body's controller starts from: a random one (none), the one that
            its parent was born with (darwinian), or its parent's tuned one (lamarckian).
        rounds: of tuning, before the bodies are judged.
        samples, algorithm, std: for each body's ES.
        survivors: how many of the best bodies can be parents.
        tournament: a parent is the best of this many survivors, drawn at random.
        body_mutation_share: the share of children with a mutated body. The others get more tuning.
    """

    def __init__(
        self,
        *,
        inheritance: str = "lamarckian",
        rounds: int = 3,
        samples: int = 8,
        algorithm: str = "SNES",
        std: float = 0.25,
        survivors: int = 6,
        tournament: int = 3,
        body_mutation_share: float = 0.75,
        **context: Any,
    ) -> None:
        super().__init__(**context)
        check_choice("strategy.inheritance", inheritance, INHERITANCE)
        for name, count in (
            ("rounds", rounds),
            ("survivors", survivors),
            ("tournament", tournament),
        ):
            check_number(f"strategy.{name}", count, 1, 10**6, whole=True)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        self._tuner = Tuner(self.space.genes["controller"], samples, algorithm, std, "strategy")
        self.evosax_class = self._tuner.evosax_class
        self._inheritance, self._rounds, self._tournament = inheritance, rounds, tournament
        self._brood_size = max(1, self.population // samples)
        self._survivor_count, self._body_share = survivors, body_mutation_share
        self._survivors: Individuals | None = None
        self._survivors_at_birth: genes.Values = {}
        self._brood_at_birth: genes.Values = {}

    def ask(self, rng: Generator) -> Candidates:
        if self._survivors is None:
            return self.founding(rng)
        if 0 < self._tuner.rounds < self._rounds:
            return self._tuner.ask(rng, "tuning")
        ranks = tournament_winners(rng, self._survivors.size, self._brood_size, self._tournament)
        parents = self._survivors.take(ranks)
        inherited = {
            "none": genes.sample(self.space.genes["controller"], rng, len(ranks)),
            "darwinian": trees.take(self._survivors_at_birth, ranks),
            "lamarckian": parents.genomes["controller"],
        }[self._inheritance]
        brood = self.space.mutate(
            rng,
            parents.genomes | {"controller": inherited},
            bodies=rng.random(len(ranks)) < self._body_share,
            controllers=self._inheritance == "darwinian",  # or what it inherits could never change
        )
        self._brood_at_birth = brood["controller"]
        return self._tuner.begin(rng, brood, parents.ids, "birth")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        if self._survivors is None:
            return self._select(scored, scored.genomes["controller"])
        self._tuner.tell(scored)
        if self._tuner.rounds == self._rounds and (brood := self._tuner.best):
            at_birth = trees.join(self._brood_at_birth, self._survivors_at_birth)
            self._select(brood.joined(self._survivors), at_birth)
        return None

    def _select(self, pool: Individuals, at_birth: genes.Values) -> None:
        self._survivors = pool.best(self._survivor_count)
        if self._survivors is not None:
            rows = [np.flatnonzero(pool.ids == id_)[0] for id_ in self._survivors.ids]
            self._survivors_at_birth = trees.take(at_birth, rows)

    def members(self) -> Individuals | None:
        return self._survivors

    def save(self) -> dict[str, Any]:
        return {
            "survivors": self._survivors,
            "survivors_at_birth": self._survivors_at_birth,
            "brood_at_birth": self._brood_at_birth,
            "tuner": self._tuner.save(),
        }

    def load(self, saved: dict[str, Any]) -> None:
        self._survivors = Individuals.restored(saved.get("survivors"))
        self._survivors_at_birth = saved.get("survivors_at_birth", {})
        self._brood_at_birth = saved.get("brood_at_birth", {})
        self._tuner.load(saved.get("tuner"))
