"""Genes: what a body encoding or a controller is made of, and how each kind is drawn and varied.

A part declares its genes by name. Values are arrays, with a leading axis for the population.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evogym_search.genes.dice import Rng, numpy_for

Values = dict[str, Any]  # NumPy's arrays, or JAX's when they are drawn with Dice

_WEAKEST, _STRONGEST = 0.2, 1.5


@dataclass(frozen=True)
class Real:
    """Real numbers, first drawn from a normal distribution."""

    shape: tuple[int, ...] = ()
    mean: float = 0.0
    std: float = 1.0  # also the unit in which an evosax algorithm sees them
    step: float = 0.5  # the standard deviation of a mutation
    rate: float = 0.2  # the odds that a mutation changes each number

    @property
    def dimensions(self) -> int:
        return int(np.prod(self.shape))

    def sample(self, rng: Rng, count: int) -> Any:
        return rng.normal(self.mean, self.std, (count, *self.shape))

    def mutate(self, rng: Rng, values: Any, strength: Any) -> Any:
        """`strength` has a factor for each genome."""
        if self.rate == 0:
            return values
        steps = self.step * strength.reshape(-1, *[1] * len(self.shape))
        return values + (rng.random(values.shape) < self.rate) * rng.normal(0, steps, values.shape)

    def to_vectors(self, values: np.ndarray) -> np.ndarray:
        return (values.reshape(len(values), -1) - self.mean) / self.std

    def from_vectors(self, vectors: np.ndarray) -> np.ndarray:
        return (self.mean + self.std * vectors).reshape(len(vectors), *self.shape)


@dataclass(frozen=True)
class Choice:
    """Indices into `odds`. An evosax algorithm sees a number for each option; the largest wins."""

    shape: tuple[int, ...]
    odds: tuple[float, ...]  # they sum to 1
    rate: float = 0.1  # the odds that a mutation draws each again

    @property
    def dimensions(self) -> int:
        return int(np.prod(self.shape)) * len(self.odds)

    def sample(self, rng: Rng, count: int) -> Any:
        return rng.choice(len(self.odds), (count, *self.shape), p=self.odds).astype(np.int32)

    def mutate(self, rng: Rng, values: Any, strength: Any) -> Any:
        is_drawn = rng.random(values.shape) < self.rate
        return numpy_for(rng).where(is_drawn, self.sample(rng, len(values)), values)

    def to_vectors(self, values: np.ndarray) -> np.ndarray:
        return 2 * np.eye(len(self.odds))[values].reshape(len(values), -1)

    def from_vectors(self, vectors: np.ndarray) -> np.ndarray:
        scores = vectors.reshape(len(vectors), *self.shape, len(self.odds))
        return np.where(np.array(self.odds) > 0, scores, -np.inf).argmax(axis=-1).astype(np.int32)


Genes = dict[str, Real | Choice]


def dimensions(genes: Genes) -> int:
    return sum(gene.dimensions for gene in genes.values())


def sample(genes: Genes, rng: Rng, count: int) -> Values:
    return {name: gene.sample(rng, count) for name, gene in genes.items()}


def draw_strengths(rng: Rng, count: int) -> Any:
    """Each child draws how strongly it mutates, so that one setting both explores and refines."""
    return numpy_for(rng).exp(rng.uniform(np.log(_WEAKEST), np.log(_STRONGEST), count))


def mutate(genes: Genes, rng: Rng, values: Values, strength: np.ndarray) -> Values:
    return {name: gene.mutate(rng, values[name], strength) for name, gene in genes.items()}


def to_vectors(genes: Genes, values: Values, count: int) -> Any:
    parts = [gene.to_vectors(np.asarray(values[name])) for name, gene in genes.items()]
    return np.concatenate([np.zeros((count, 0)), *parts], axis=1)


def from_vectors(genes: Genes, vectors: np.ndarray) -> Values:
    ends = np.cumsum([gene.dimensions for gene in genes.values()], dtype=int)
    parts = np.split(np.asarray(vectors, float), ends, axis=1)
    return {
        name: gene.from_vectors(part)
        for (name, gene), part in zip(genes.items(), parts, strict=False)
    }
