"""Small genetic algorithms that race one another, and that are not fooled by luck."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from evogym_search import trees
from evogym_search.checks import check_number
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.base import Strategy, tournament_winners
from evogym_search.strategies.individuals import Candidates, Individuals, join_candidates
from evogym_search.strategies.space import Genomes

_LEAST_ROBOTS = 16  # of a generation, for each island
_TOURNAMENT = 2
_REMEMBERED = 4  # scores; older ones fade from a survivor's mean, in case the cases drift
_LOOKING_BACK = 80  # the mean of the steps by which a late mutation precedes the end of an episode


class _Records(NamedTuple):
    """An entry for each survivor."""

    island: np.ndarray
    trials: np.ndarray  # how often it has been scored; its fitness is the mean
    steps: np.ndarray  # of its first episode
    spread: np.ndarray  # the sum of its scores' squared distances from that mean


class Islands(Strategy):
    """A body that leads early is seldom the best in the end, so several lines evolve apart.

    Every so often the worse half of the islands is given up, and the rest share its robots. When
    the cases change, survivors are scored again and again, and ranked by their mean less its
    standard error.

    Args:
        islands: at the start; fewer if the population has less than 16 robots for each.
        first_generation: its size, in populations. A line is seldom better than its founder allows.
        halve_every: generations.
        survivor_share: of each island's robots.
        body_mutation_share: the share of children with a mutated body.
        crossover_share: the share of children that take part of their grid from a second parent.
        late_share: the share of children that differ only from some step on, mostly a little before
            their parent's episode ended. It needs a controller with stages.
    """

    def __init__(
        self,
        *,
        islands: int = 8,
        first_generation: int = 12,
        halve_every: int = 15,
        survivor_share: float = 0.125,
        body_mutation_share: float = 0.4,
        crossover_share: float = 0.2,
        late_share: float = 0.6,
        **context: Any,
    ) -> None:
        super().__init__(**context)
        check_number("strategy.islands", islands, 1, whole=True)
        check_number("strategy.halve_every", halve_every, 1, whole=True)
        check_number("strategy.survivor_share", survivor_share, 0, 0.5)
        check_number("strategy.body_mutation_share", body_mutation_share, 0, 1)
        check_number("strategy.crossover_share", crossover_share, 0, 1)
        check_number("strategy.late_share", late_share, 0, 1)
        check_number("strategy.first_generation", first_generation, 1, 1000, whole=True)
        self._late_share, self._first_generation = late_share, first_generation
        self._first_islands = max(1, min(islands, self.population // _LEAST_ROBOTS))
        self._halve_every, self._survivor_share = halve_every, survivor_share
        self._body_share, self._crossover_share = body_mutation_share, crossover_share
        self._survivors: Individuals | None = None  # the preferred first
        none = np.zeros(0, int)
        self._records = _Records(none, none, none, np.zeros(0))
        self._asked_islands, self._age = none, 0

    def ask(self, rng: Generator) -> Candidates:
        survivors, homes = self._survivors, self._records.island
        if survivors is None:
            founders = self.founding(rng, self._first_generation)
            self._asked_islands = np.arange(trees.length(founders.genomes)) % self._first_islands
            return founders
        islands = np.unique(homes)
        count = self._room_for_children(survivors.size * self.cases_change)
        self._asked_islands = np.resize(islands, count)
        parents, mates = np.zeros((2, count), int)
        for island in islands:
            members, is_here = np.flatnonzero(homes == island), self._asked_islands == island
            for rows in parents, mates:
                winners = tournament_winners(rng, len(members), is_here.sum(), _TOURNAMENT)
                rows[is_here] = members[winners]
        first, second = (trees.take(survivors.genomes, rows) for rows in (parents, mates))
        is_crossed = (rng.random(count) < self._crossover_share) & (parents != mates)
        genomes = trees.where(is_crossed, self.space.cross(rng, first, second), first)
        chosen = survivors.take(parents)._replace(genomes=genomes)
        children = self.children(rng, chosen, self._body_share)
        late, is_late = self._late_mutants(rng, first, self._records.steps[parents])
        is_crossed &= ~is_late
        kinds = np.where(is_late, "late", children.operators)
        pairs = zip(survivors.ids[parents], survivors.ids[mates], is_crossed, strict=True)
        children = Candidates(
            trees.where(is_late, late, children.genomes),
            [[parent, mate][: 1 + has_mate] for parent, mate, has_mate in pairs],
            np.where(is_crossed, np.char.add("crossover+", kinds), kinds).tolist(),
        )
        return join_candidates(children, survivors.again()) if self.cases_change else children

    def _late_mutants(
        self, rng: Generator, parents: Genomes, ends: np.ndarray
    ) -> tuple[Genomes, np.ndarray]:
        """One for each parent, whose episode ended at that step; and which of them to use."""
        steps = (ends - 1 - rng.exponential(_LOOKING_BACK, len(ends))).astype(int) % ends
        if (late := self.space.controller.mutate_from(rng, parents["controller"], steps)) is None:
            return parents, np.zeros(len(ends), bool)
        return parents | {"controller": late}, rng.random(len(ends)) < self._late_share

    def _rescored(self, again: Individuals) -> tuple[Individuals, _Records]:
        """Welford's update. One refused episode is the end of a survivor."""
        assert self._survivors is not None
        before, trials = self._survivors.objectives, self._records.trials + 1
        change = np.nan_to_num(again.objectives - before, neginf=0)
        weights = 1 / np.minimum(trials, _REMEMBERED)[:, None]
        means = np.where(np.isfinite(again.objectives), before + change * weights, -np.inf)
        spread = self._records.spread + change[:, 0] ** 2 * (trials - 1) / trials
        records = self._records._replace(trials=trials, spread=spread)
        return again._replace(objectives=means), records

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        count = len(self._asked_islands)
        pool = scored.take(slice(count))
        steps = np.maximum(measures.steps[:count] // max(len(measures.cases), 1), 1)
        records = _Records(self._asked_islands, np.ones(count, int), steps, np.zeros(count))
        if self._survivors is not None:
            old = self._survivors, self._records
            old = self._rescored(scored.take(slice(count, None))) if self.cases_change else old
            # Children come first, so that they win ties and an island can drift along a plateau.
            pool, records = trees.join((pool, records), old)
        is_scored = np.isfinite(pool.fitness)
        if not is_scored.any():
            return
        pool, records = trees.take((pool, records), is_scored)
        self._age += 1
        kept = self._selected(pool.fitness, records)
        self._survivors, self._records = trees.take((pool, records), kept)

    def _selected(self, fitness: np.ndarray, records: _Records) -> np.ndarray:
        """The rows that survive, the preferred first."""
        merit, rankings = fitness.copy(), []
        for island in np.unique(records.island):
            rows = np.flatnonzero(records.island == island)
            trials = records.trials[rows]
            variance = records.spread[rows].sum() / max(1, (trials - 1).sum())
            merit[rows] -= np.sqrt(variance / trials)
            rankings.append(rows[np.argsort(-merit[rows], kind="stable")])

        def best_of(ranking: np.ndarray, places: int) -> np.ndarray:
            """Half the places are for those scored more than once, whom luck could crowd out."""
            proven = ranking[records.trials[ranking] > 1][: places // 2]
            return np.concatenate([proven, ranking[~np.isin(ranking, proven)]])[:places]

        if self._age % self._halve_every == 0:
            rankings.sort(key=lambda ranking: -merit[best_of(ranking, 2)].mean())
            rankings = rankings[: (len(rankings) + 1) // 2]
        places = max(2, round(self._survivor_share * self.population / len(rankings)))
        kept = np.concatenate([best_of(ranking, places) for ranking in rankings])
        return kept[np.argsort(-merit[kept], kind="stable")]

    def members(self) -> Individuals | None:
        return self._survivors

    def metrics(self) -> dict[str, float]:
        """`proven_fitness` is the best mean over three scores, or as many as any survivor has."""
        if self._survivors is None:
            return {"islands": 0, "proven_fitness": np.nan}
        is_proven = self._records.trials >= min(3, self._records.trials.max())
        proven = self._survivors.fitness[is_proven].max()
        return {"islands": len(np.unique(self._records.island)), "proven_fitness": proven}

    def save(self) -> dict[str, Any]:
        return {"survivors": self._survivors, "records": self._records, "age": self._age}

    def load(self, saved: dict[str, Any]) -> None:
        self._survivors = Individuals.restored(saved.get("survivors"))
        self._records, self._age = _Records(**saved["records"]), int(saved["age"])
