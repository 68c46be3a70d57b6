"""CPPN-NEAT (Stanley 2007) as in the EvoGym paper, on neat-python.

Its objects could be stored only as pickles. So a checkpoint holds a seed and every score so far,
and loading it breeds the same generations again.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search.evaluation import Evaluation
from evogym_search.strategies.individuals import Candidates, Individuals
from evogym_search.strategies.untried import MOST_TRIES, UntriedBodies

Section = dict[str, Any]


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """neat-python draws from Python's own generator, which is left as it was."""
    before = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before)


def _parsed(kind: Any, key: str, section: Section) -> Any:
    try:
        parsed = kind.parse_config({name: str(value) for name, value in section.items()})
    except (AssertionError, AttributeError, NameError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split()).rstrip(".") or "a value is not allowed"
        raise ep.InputError(f"strategy.{key}: {cause}. These are neat-python's settings.") from None
    if unknown := sorted(set(section) - set(vars(parsed))):
        raise ep.InputError(f"strategy.{key}.{unknown[0]} is none of neat-python's settings.")
    return parsed


class CppnNeat(UntriedBodies):
    """A network maps x, y and the distance from the centre to a score for each voxel.

    Networks gain and lose nodes and links, and breed within species. Elites keep their scores.
    A child whose body is invalid or was tried before is mutated again, and in the end drawn anew.

    Args:
        genome, species, stagnation, reproduction: the sections of neat-python's configuration.
    """

    def __init__(
        self,
        *,
        genome: Section,
        species: Section,
        stagnation: Section,
        reproduction: Section,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        if find_spec("neat") is None:
            raise ep.InputError("strategy=cppn_neat needs an extra. Install evogym-search[neat].")
        if self.space.founders is not None:
            raise ep.InputError(
                "strategy=cppn_neat cannot start from given bodies. Leave them out."
            )
        import neat

        body = self.space.body
        genome = genome | {"num_inputs": 3, "num_outputs": len(body.codes), "feed_forward": True}
        self._config = SimpleNamespace(
            genome_type=neat.DefaultGenome,
            genome_config=_parsed(neat.DefaultGenome, "genome", genome),
        )
        silent = neat.reporting.ReporterSet()
        stalling = _parsed(neat.DefaultStagnation, "stagnation", stagnation)
        breeding = _parsed(neat.DefaultReproduction, "reproduction", reproduction)
        self._least_species = max(breeding.elitism, breeding.min_species_size, 1)
        self._breeder = neat.DefaultReproduction(
            breeding, silent, neat.DefaultStagnation(stalling, silent)
        )
        self._species = neat.DefaultSpeciesSet(
            _parsed(neat.DefaultSpeciesSet, "species", species), silent
        )
        self._network_of = neat.nn.FeedForwardNetwork.create
        y, x = np.indices(body.grid) - np.subtract(body.grid, 1).reshape(2, 1, 1) / 2
        self._places = np.stack([x, -y, np.hypot(x, y)], axis=-1)[:, : body.shape[1]].reshape(-1, 3)
        self._seed: int | None = None
        self._bred = 0  # NEAT's generations
        self._genomes: dict[int, Any] = {}
        self._untried: dict[int, np.ndarray] = {}  # the cells of those without a score, by key
        self._drawn: set[bytes] = set()
        self._ids: dict[int, int] = {}  # by key, in the order in which they were scored
        self._scores: list[float] = []

    def _cells_of(self, genome: Any) -> np.ndarray:
        network = self._network_of(genome, self._config)
        scores = [network.activate(place) for place in self._places.tolist()]
        return np.argmax(scores, axis=1).astype(np.int8).reshape(self.space.body.shape)

    def _settle(self, genome: Any) -> None:
        """Changes a new genome until its body is valid and new."""
        settings = self._config.genome_config
        for attempt in range(1, MOST_TRIES + 1):
            cells = self._cells_of(genome)
            if cells.tobytes() not in self._drawn and self._are_valid(cells[None])[0]:
                self._drawn.add(cells.tobytes())
                self._untried[genome.key] = cells
                return
            if attempt % self._attempts:
                genome.mutate(settings)
            else:
                genome.nodes, genome.connections = {}, {}
                genome.configure_new(settings)
                self._breeder.ancestors[genome.key] = ()
        raise self._none_is_left()

    def _breed(self) -> None:
        config, breeder, species = self._config, self._breeder, self._species
        scores = np.array([genome.fitness for genome in self._genomes.values()])
        worst = min(scores[np.isfinite(scores)], default=0.0)
        for genome in self._genomes.values():
            genome.fitness = max(genome.fitness, worst)  # it takes means of them
        size = max(self.population, len(species.species) * self._least_species + 1)
        children = self._genomes and breeder.reproduce(config, species, size, self._bred)
        self._genomes = children or breeder.create_new(*vars(config).values(), self.population)
        for genome in self._genomes.values():
            if genome.fitness is None:
                self._settle(genome)
        self._bred += 1
        species.speciate(config, self._genomes, self._bred)

    def _waiting(self) -> list[int]:
        """The keys of the genomes to score next."""
        assert self._seed is not None
        while not self._untried:
            with _seeded(self._seed + self._bred):
                self._breed()
        return list(self._untried)

    def _score(self, id_: int, fitness: float) -> np.ndarray:
        """Of the next genome, whose cells it gives."""
        key = self._waiting()[0]
        self._genomes[key].fitness, self._ids[key] = fitness, id_
        self._scores.append(fitness)
        return self._untried.pop(key)

    def ask(self, rng: Generator) -> Candidates:
        self._seed = self._seed or int(rng.integers(1, 2**62))
        keys = self._waiting()
        keys = keys[: self._room(len(keys))]
        parents = [
            [self._ids[k] for k in dict.fromkeys(self._breeder.ancestors[key])] for key in keys
        ]
        operators = [("random", "body", "crossover+body")[len(ids)] for ids in parents]
        return self._candidates(rng, [self._untried[key] for key in keys], parents, operators)

    def tell(self, scored: Individuals, measures: Evaluation) -> None:
        members, elites = self._members, [self._ids[k] for k in self._genomes if k in self._ids]
        self._note(members and members.take(np.isin(members.ids, elites)), scored)
        for id_, fitness in zip(scored.ids.tolist(), scored.fitness.tolist(), strict=True):
            self._score(id_, fitness)

    def metrics(self) -> dict[str, float]:
        sizes = np.array([genome.size() for genome in self._genomes.values()]).mean(axis=0)
        return {"species": len(self._species.species), "nodes": sizes[0], "links": sizes[1]}

    def save(self) -> dict[str, Any]:
        scores = {"ids": np.array([*self._ids.values()]), "scores": np.array(self._scores)}
        return super().save() | scores | {"seed": self._seed}

    def load(self, saved: dict[str, Any]) -> None:
        super().load(saved)
        self._seed = int(saved["seed"])
        for id_, fitness, cells in zip(saved["ids"], saved["scores"], self._tried, strict=True):
            if not np.array_equal(self._score(int(id_), float(fitness)), cells):
                raise ep.InputError(
                    "this neat-python breeds other bodies than the one that the run began with."
                    " Install that version, or start a new run."
                )
