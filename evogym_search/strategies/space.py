"""Genomes: {"body": {...}, "controller": {...}}, NumPy arrays with an entry for each robot."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from numpy.random import Generator

import evogym_physics as ep
from evogym_search import genes, own_parts, trees
from evogym_search.bodies import BodyEncoding
from evogym_search.controllers import Controller
from evogym_search.genes.dice import Dice, Rng, in_blocks, key_from, numpy_for
from evogym_search.genes.patches import Patches, half_planes
from evogym_search.strategies.redrawing import redrawn, redrawn_under_jit

Genomes = dict[str, genes.Values]

_FEW, _MANY = 64, 2048  # genomes that are decoded at once; from the second on, drawn under jit


def _is_built_in(thing: Any) -> bool:
    return bool(thing.__module__.partition(".")[0] == "evogym_search")


def _settings_of(body: BodyEncoding) -> str:
    held = vars(body).items()
    return repr([value.tolist() if isinstance(value, np.ndarray) else value for _, value in held])


class GenomeSpace:
    """Everything that a strategy can do with genomes.

    Args:
        body, controller: what the genomes describe.
        valid: a rule of the user's, from an (H, W) body to a truth value. Drawing and mutating try
            again for bodies that break it, and those that still do are not simulated.
        patch_share: of the draws and mutations, those that go by patches and not cell by cell.
        jit: whether the built-in strategies may draw and vary genomes under jit, on the device.

    Attributes:
        is_jitted: whether they do. A user's own rule, kind of gene or `mutate_from` is plain
            Python, so with one of those the same code runs in NumPy.
        founders: genomes to start from. Their controllers may be empty.
        founders_have_controllers: for all or for each; the others get random ones.
    """

    def __init__(
        self,
        body: BodyEncoding,
        controller: Controller,
        valid: Callable[[np.ndarray], bool] | None = None,
        patch_share: float = 0.0,
        *,
        jit: bool = False,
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
        varying = type(controller).mutate_from, *jax.tree.leaves(self.genes)
        self.is_jitted = jit and valid is None and all(map(_is_built_in, varying))
        self._likeness: Any = object()
        if _is_built_in(body) and _is_built_in(controller):
            self._likeness = type(body), _settings_of(body), controller, patch_share, valid is None

    def __eq__(self, other: object) -> bool:
        """Spaces of equal built-in parts are equal, so that runs share what was compiled."""
        is_alike = isinstance(other, GenomeSpace) and self._likeness == other._likeness
        return is_alike and type(self) is type(other)

    def __hash__(self) -> int:
        return hash(self._likeness)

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
        size = _FEW if count < _MANY // 2 else _MANY
        rows = np.minimum(np.arange(count + -count % size), count - 1).reshape(-1, size)
        chunks = [self._decoded(size, trees.take(genomes["body"], chunk)) for chunk in rows]
        return np.concatenate(chunks)[:count]

    @partial(jax.jit, static_argnums=(0, 1))
    def _decoded(self, count: int, values: genes.Values) -> jax.Array:
        return jax.vmap(self.body.decode, axis_size=count)(values)

    def is_allowed(self, bodies: np.ndarray) -> np.ndarray:
        if self._valid is None:
            return np.ones(len(bodies), bool)
        answers = [self._valid(body) for body in bodies]
        if any(answer is None or np.ndim(answer) for answer in answers):
            raise ep.InputError("valid must give True or False for a body. Check what it returns.")
        return np.array(answers, bool)

    def _drawn(self, part: str, rng: Rng, count: int) -> genes.Values:
        by_cell = genes.sample(self.genes[part], rng, count)
        if not self._patch_share:
            return by_cell
        by_patch = self._patches[part].sample(rng, count)
        return trees.where(rng.random(count) < self._patch_share, by_patch, by_cell)

    def _varied(self, part: str, rng: Rng, values: genes.Values, strength: Any) -> genes.Values:
        by_cell = genes.mutate(self.genes[part], rng, values, strength)
        if not self._patch_share:
            return by_cell
        by_patch = self._patches[part].mutate(rng, values, strength)
        # Half as often as in drawing, since it is single cells that refine a robot.
        return trees.where(rng.random(len(strength)) < self._patch_share / 2, by_patch, by_cell)

    def sample(self, rng: Rng, count: int) -> Genomes:
        if self.is_jitted and count >= _MANY and not isinstance(rng, Dice):
            blocks = [self._sample_many(key_from(rng)) for _ in range(0, count, _MANY)]
            return trees.take(trees.join(*blocks), slice(count))
        genomes = in_blocks(
            rng, count, lambda rng, rows: {p: self._drawn(p, rng, len(rows)) for p in self.genes}
        )
        if self._valid is None:
            return genomes

        def attempt(rng: Rng, rows: np.ndarray) -> tuple[genes.Values, np.ndarray]:
            drawn = self._drawn("body", rng, len(rows))
            return drawn, self.is_allowed(self.decode({"body": drawn}))

        return genomes | {"body": redrawn(rng, genomes["body"], np.ones(count, bool), attempt)}

    @partial(jax.jit, static_argnums=0)
    def _sample_many(self, key: jax.Array) -> Genomes:
        return self.sample(Dice(key), _MANY)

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
        self, rng: Rng, genomes: Genomes, bodies: Any = True, controllers: Any = True
    ) -> Genomes:
        """Children. The flags, for all or for each, say what mutates.

        A body mutates again and again, each time from its parent, until it differs from it.
        """
        xp, count = numpy_for(rng), trees.length(genomes)
        strength = genes.draw_strengths(rng, count)
        varied = self._varied("controller", rng, genomes["controller"], strength)
        controller = trees.where(xp.broadcast_to(controllers, count), varied, genomes["controller"])

        def attempt(rng: Rng, rows: Any) -> tuple[genes.Values, Any]:
            parents = trees.take(genomes["body"], rows)
            mutants = self._varied("body", rng, parents, np.ones(len(rows)))
            pairs = trees.join(parents, mutants)
            both = self.decode({"body": pairs}) if xp is np else self._decoded(2 * len(rows), pairs)
            old, new = xp.split(both, 2)
            return mutants, (old != new).any(axis=(1, 2)) & self.is_allowed(new)

        redraw: Any = redrawn if xp is np else redrawn_under_jit
        body = redraw(rng, genomes["body"], xp.broadcast_to(bodies, count), attempt)
        return {"body": body, "controller": controller}

    def cross(self, rng: Rng, first: Genomes, second: Genomes) -> Genomes:
        """Children that are the first parents, but for the cells on one side of a random line.

        Those come from the second, with every gene of body and controller that lies on the grid.
        """
        cells = half_planes(rng, trees.length(first), self.body.grid)
        children = {p: self._patches[p].graft(cells, first[p], second[p]) for p in self.genes}
        if self._valid is None:
            return children
        return trees.where(self.is_allowed(self.decode(children)), children, first)
