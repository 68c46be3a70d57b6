"""Genomes: {"body": {...}, "controller": {...}}, NumPy arrays with an entry for each robot."""

from collections.abc import Callable

import jax
import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import genes, own_parts, trees
from evogym_search.bodies import BodyEncoding
from evogym_search.controllers import Controller
from evogym_search.genes.patches import Patches, half_planes

Genomes = dict[str, genes.Values]

_DECODED_AT_ONCE = 64
_REDRAWS = 20


class GenomeSpace:
    """Everything that a strategy can do with genomes.

    Args:
        body, controller: what the genomes describe.
        valid: a rule of the user's, from an (H, W) body to a truth value. Drawing and mutating try
            again for bodies that break it, and those that still do are not simulated.
        patch_share: of the draws and mutations, those that go by patches and not cell by cell.

    Attributes:
        founders: genomes to start from. Their controllers may be empty.
        founders_have_controllers: for all or for each; the others get random ones.
    """

    def __init__(
        self,
        body: BodyEncoding,
        controller: Controller,
        valid: Callable[[np.ndarray], bool] | None = None,
        patch_share: float = 0.0,
    ) -> None:
        own_parts.check_parts(body, controller)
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
        self._patch_share = patch_share
        self._patches = {
            "body": Patches(self.genes["body"], body.shape, leading=True),
            "controller": Patches(self.genes["controller"], body.grid),
        }
        self.founders: Genomes | None = None
        self.founders_have_controllers: np.ndarray | bool = True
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

    def controller_genes(self, params: genes.Values) -> genes.Values:
        """Without what a learner has added."""
        return {name: params[name] for name in self.genes["controller"]}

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

    def _drawn(self, part: str, rng: Generator, count: int) -> genes.Values:
        by_cell = genes.sample(self.genes[part], rng, count)
        if not self._patch_share:
            return by_cell
        by_patch = self._patches[part].sample(rng, count)
        return trees.where(rng.random(count) < self._patch_share, by_patch, by_cell)

    def _varied(
        self, part: str, rng: Generator, values: genes.Values, strength: np.ndarray
    ) -> genes.Values:
        by_cell = genes.mutate(self.genes[part], rng, values, strength)
        if not self._patch_share:
            return by_cell
        by_patch = self._patches[part].mutate(rng, values, strength)
        # Half as often as in drawing, since it is single cells that refine a robot.
        return trees.where(rng.random(len(strength)) < self._patch_share / 2, by_patch, by_cell)

    def sample(self, rng: Generator, count: int) -> Genomes:
        genomes = {part: self._drawn(part, rng, count) for part in self.genes}
        if self._valid is None:
            return genomes
        return self._redrawn(genomes, lambda rows: self._drawn("body", rng, len(rows)))

    def first_generation(self, rng: Generator, count: int) -> Genomes:
        """Random genomes; or every founder, filled up to `count` with variations of them."""
        if self.founders is None:
            return self.sample(rng, count)
        known = trees.length(self.founders)
        places = np.arange(max(count, known))
        genomes, is_copy = trees.take(self.founders, places % known), places >= known
        random = self._drawn("controller", rng, len(places))
        is_kept = np.broadcast_to(self.founders_have_controllers, known)[places % known]
        genomes["controller"] = trees.where(is_kept, genomes["controller"] or random, random)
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
        strength = genes.draw_strengths(rng, count)
        varied = self._varied("controller", rng, genomes["controller"], strength)
        controller = trees.where(np.broadcast_to(controllers, count), varied, genomes["controller"])
        children = {"body": genomes["body"], "controller": controller}
        if not self.genes["body"]:
            return children

        def mutants(rows: np.ndarray) -> genes.Values:
            parents = trees.take(genomes["body"], rows)
            return self._varied("body", rng, parents, np.ones(len(rows)))

        rows = np.flatnonzero(np.broadcast_to(bodies, count))
        return self._redrawn(children, mutants, rows, self.decode(genomes))

    def cross(self, rng: Generator, first: Genomes, second: Genomes) -> Genomes:
        """Children that are the first parents, but for the cells on one side of a random line.

        Those come from the second, with every gene of body and controller that lies on the grid.
        """
        cells = half_planes(rng, trees.length(first), self.body.grid)
        children = {p: self._patches[p].graft(cells, first[p], second[p]) for p in self.genes}
        return trees.where(self.is_allowed(self.decode(children)), children, first)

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
