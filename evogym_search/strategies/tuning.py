"""The strategies that leave bodies as they are: the polish, and that of train-controllers."""

from typing import Any

import numpy as np
from numpy.random import Generator

from evogym_search import genes
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.base import Strategy
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.tuner import Tuner


class Polish(Strategy):
    """Tunes the controllers of the first different bodies in `pool`, which the run sets."""

    pool: Individuals

    def __init__(self, tuner: Tuner, **context: Any) -> None:
        super().__init__(**context)
        self.tuner = tuner

    def ask(self, rng: Generator) -> Candidates:
        if self.tuner.best is not None:
            return self.tuner.ask(rng, "polish")
        is_first = np.zeros(self.pool.size, bool)
        is_first[np.unique(self.pool.bodies, axis=0, return_index=True)[1]] = True
        order = np.argsort(~is_first, kind="stable")
        chosen = self.pool.take(np.resize(order, self.population // self.tuner.samples))
        return self.tuner.begin(rng, chosen.genomes, chosen.ids, "polish")

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        self.tuner.tell(scored)


class TuneEach(Strategy):
    """The first round is random, but for an inherited controller. An ES for each body follows.

    It is run to its end or not at all, so it saves nothing, and all rounds draw from one `rng`.
    """

    best: Individuals  # for each body

    def __init__(
        self, tuner: Tuner, rng: Generator, bodies: np.ndarray, given: genes.Values, **context: Any
    ) -> None:
        super().__init__(population=len(bodies) * tuner.samples, **context)
        self._tuner, self._rng, self._bodies, self._given = tuner, rng, bodies, given
        self.curve: list[np.ndarray] = []  # each body's best fitness, after each round
        self.steps = np.zeros(len(bodies), int)

    def ask(self, rng: Generator) -> Candidates:
        if len(self.curve) > 1:
            return self._tuner.ask(self._rng, "tuning")
        if self.curve:
            return self._tuner.begin(self._rng, self.best.genomes, self.best.ids, "tuning")
        params = genes.sample(self.space.genes["controller"], self._rng, self.population)
        for name, values in self._given.items():
            params[name][:: self._tuner.samples] = values
        cells = np.repeat(self._bodies, self._tuner.samples, axis=0)
        return Candidates({"body": {"cells": cells}, "controller": params})

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        if self.curve:
            self._tuner.tell(scored)
        self.best = self._tuner.best_of(scored, self.best if self.curve else None)
        self.curve.append(self.best.fitness)
        self.steps += measures.steps.reshape(len(self.steps), -1).sum(axis=1)
