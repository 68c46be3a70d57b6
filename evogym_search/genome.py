"""Genomes: {"body": {...}, "controller": {...}}, NumPy arrays with an entry for each robot."""

from collections.abc import Callable

import jax
import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import genes, trees
from evogym_search.bodies import BodyEncoding
from evogym_search.controllers import Controller

Genomes = dict[str, genes.Values]

_DECODED_AT_ONCE = 64
_REDRAWS = 20
# Each child draws how strongly it mutates, so that one setting both explores and refines.
_WEAKEST, _STRONGEST = 0.2, 1.5


class GenomeSpace:
    """Everything that a strategy can do with genomes.

    Args:
        body, controller: what the genomes describe.
        valid: a rule of the user's, from an (H, W) body to a truth value. Drawing and mutating try
            again for bodies that break it, and those that still do are not simulated.

    Attributes:
        founders: genomes to start from. Their controllers may be empty.
    """

    def __init__(
        self,
        body: BodyEncoding,
        controller: Controller,
        valid: Callable[[np.ndarray], bool] | None = None,
    ) -> None:
        self.body, self.controller, self._valid = body, controller, valid
        self.action_shape = body.grid if body.axes == 1 else (*body.grid, 2)
        self.genes = {"body": body.genes(), "controller": controller.genes(self.action_shape)}
        for part, declared in self.genes.items():
            if not isinstance(declared, dict) or not all(
                isinstance(gene, genes.Real | genes.Choice) for gene in declared.values()
            ):
                raise ep.InputError(f"{part}: `genes` must give a dict of Real and Choice.")
        if not self.genes["controller"]:
            raise ep.InputError("controller: it has no genes. Give it at least one.")
        self.founders: Genomes | None = None
        self._decode = jax.jit(jax.vmap(body.decode, axis_size=_DECODED_AT_ONCE))

    @property
    def dimensions(self) -> int:
        """Of a genome as a vector."""
        return sum(map(genes.dimensions, self.genes.values()))

    def to_vectors(self, genomes: Genomes) -> np.ndarray:
        """(N, dimensions), scaled so that random genomes are about standard normal."""
        count = trees.length(genomes)
        return np.hstack([genes.to_vectors(g, genomes[p], count) for p, g in self.genes.items()])

    def from_vectors(self, vectors: np.ndarray) -> Genomes:
        body, controller = np.hsplit(np.asarray(vectors), [genes.dimensions(self.genes["body"])])
        return {
            "body": genes.from_vectors(self.genes["body"], body),
            "controller": genes.from_vectors(self.genes["controller"], controller),
        }

    def encode(self, bodies: np.ndarray, params: genes.Values) -> Genomes:
        """The genomes of (N, H, W) bodies with these controllers."""
        return {"body": self.body.encode(np.asarray(bodies)), "controller": params}

    def decode(self, genomes: Genomes) -> np.ndarray:
        """(N, H, W) bodies."""
        count = trees.length(genomes)
        rows = np.minimum(np.arange(count + -count % _DECODED_AT_ONCE), count - 1)
        chunks = (trees.take(genomes["body"], r) for r in rows.reshape(-1, _DECODED_AT_ONCE))
        return np.concatenate([self._decode(chunk) for chunk in chunks])[:count]

    def is_allowed(self, bodies: np.ndarray) -> np.ndarray:
        answers = [True if self._valid is None else self._valid(body) for body in bodies]
        if any(answer is None or np.ndim(answer) for answer in answers):
            raise ep.InputError("valid must give True or False for a body. Check what it returns.")
        return np.array(answers, bool)

    def sample(self, rng: Generator, count: int) -> Genomes:
        genomes = {
            part: genes.sample(declared, rng, count) for part, declared in self.genes.items()
        }
        if self._valid is None:
            return genomes
        return self._redrawn(genomes, lambda rows: genes.sample(self.genes["body"], rng, len(rows)))

    def first_generation(self, rng: Generator, count: int) -> Genomes:
        """Random genomes; or every founder, filled up to `count` with variations of them."""
        if self.founders is None:
            return self.sample(rng, count)
        known = trees.length(self.founders)
        places = np.arange(max(count, known))
        genomes, is_copy = trees.take(self.founders, places % known), places >= known
        random = genes.sample(self.genes["controller"], rng, len(places))
        genomes["controller"] = genomes["controller"] or random
        mutants = self.mutate(rng, genomes, rng.random(len(places)) < 0.5)
        return trees.where(is_copy, mutants, genomes)

    def mutate(
        self,
        rng: Generator,
        genomes: Genomes,
        bodies: np.ndarray | bool = True,
        controllers: np.ndarray | bool = True,
    ) -> Genomes:
        """Children. The flags, for all or for each, say what mutates.

        A body mutates again and again, each time from its parent, until it differs from it.
        """
        count = trees.length(genomes)
        strength = np.exp(rng.uniform(np.log(_WEAKEST), np.log(_STRONGEST), count))
        varied = genes.mutate(self.genes["controller"], rng, genomes["controller"], strength)
        controller = trees.where(np.broadcast_to(controllers, count), varied, genomes["controller"])
        children = {"body": genomes["body"], "controller": controller}
        if not self.genes["body"]:
            return children

        def mutants(rows: np.ndarray) -> genes.Values:
            parents = trees.take(genomes["body"], rows)
            return genes.mutate(self.genes["body"], rng, parents, np.ones(len(rows)))

        rows = np.flatnonzero(np.broadcast_to(bodies, count))
        return self._redrawn(children, mutants, rows, self.decode(genomes))

    def _redrawn(
        self,
        genomes: Genomes,
        draw: Callable[[np.ndarray], genes.Values],
        rows: np.ndarray | None = None,
        unlike: np.ndarray | None = None,
    ) -> Genomes:
        """Gives these rows new bodies that are allowed and unlike the old, if a few draws can."""
        values = {name: array.copy() for name, array in genomes["body"].items()}
        rows = np.arange(trees.length(genomes)) if rows is None else rows
        for _ in range(_REDRAWS if values else 0):
            if len(rows) == 0:
                break
            drawn = draw(rows)
            bodies = self.decode({"body": drawn})
            is_good = self.is_allowed(bodies)
            if unlike is not None:
                is_good &= np.any(bodies != unlike[rows], axis=(1, 2))
            for name, array in values.items():
                array[rows[is_good]] = drawn[name][is_good]
            rows = rows[~is_good]
        return genomes | {"body": values}
