"""Fitting controllers from an earlier run to this run's controller, grid and task."""

from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search.controllers import LEARNED, SENSING, Controller, built_in, senses
from evogym_search.controllers.mlp import GlobalMlp, SharedMlp
from evogym_search.controllers.oscillator import Oscillator
from evogym_search.controllers.reflexes import Reflexes
from evogym_search.controllers.stages import Stages
from evogym_search.genes import Genes, Values

Grid = tuple[int, int]


class MisfitError(Exception):
    """Says why the controllers cannot carry over."""


class Move(NamedTuple):
    """From one grid to another. The bottom rows coincide."""

    old: Grid
    new: Grid
    left: int = 0  # new columns on that side

    @property
    def grows(self) -> bool:
        """Or stays as it is."""
        return self.new[0] >= self.old[0] and self.new[1] >= self.old[1]

    @property
    def margins(self) -> tuple[tuple[int, int], tuple[int, int]]:
        rows, columns = np.subtract(self.new, self.old)
        return (rows, 0), (self.left, columns - self.left)


def fits(values: Values, genes: Genes) -> bool:
    return {n: v.shape[1:] for n, v in values.items()} == {n: g.shape for n, g in genes.items()}


def is_same_kind(theirs: Any, ours: Any) -> bool:
    """Of two `_target_` settings."""
    return (built_in(theirs) or theirs) == (built_in(ours) or ours)


def _on_new_grid(values: np.ndarray, shape: tuple[int, ...], move: Move) -> np.ndarray:
    """A new cell takes after the nearest old one, so that what grows there moves in step."""
    own = values.shape[1:]
    for axis in reversed(range(len(own) - 1)):
        if own != shape and own[axis : axis + 2] == move.old:
            before, after = own[:axis], own[axis + 2 :]
            margins = [(0, 0)] * (1 + axis) + [*move.margins] + [(0, 0)] * len(after)
            if shape == (*before, *move.new, *after):
                return np.pad(values, margins, mode="edge")
            if shape == (*before, *move.new, 2, *after):  # an action for each axis
                return np.stack([np.pad(values, margins, mode="edge")] * 2, axis + 3)
    return values


def _rows(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of (N, inputs, hidden) weights. Row -1 is a new input, which starts unheard."""
    return np.pad(weights, ((0, 0), (0, 1), (0, 0)))[:, rows]


def _with_new_senses(params: Values, controller: Any, old_task: ep.Task) -> Values:
    old, new = senses.name_task_senses(old_task), senses.name_task_senses(controller.task)
    if not isinstance(controller, Reflexes):
        rows = np.array([old.index(name) if name in old else -1 for name in new], int)
        return params | {"task": _rows(params["task"], rows)}
    moved = np.array([0, *(1 + new.index(name) if name in new else -1 for name in old)])
    watched = moved[params["sense"]]
    silenced = {  # a reflex whose sense is gone does nothing
        name: (params[name].T * (watched >= 0).T).T for name in ("side", "tempo", "wave")
    }
    return params | silenced | {"sense": np.maximum(watched, 0)}


def loses_senses(kind: Any, old_task: ep.Task | None, controller: Any) -> bool:
    if old_task is None or built_in(kind) not in SENSING or built_in(kind) in LEARNED:
        return False
    return bool({*senses.name_task_senses(old_task)} - {*senses.name_task_senses(controller.task)})


def _with_new_points(params: Values, move: Move) -> Values:
    """The network reads all x, then all y, each padded to what the grid could hold."""
    old, new = senses.count_points(move.old), np.arange(senses.count_points(move.new))
    rows = np.concatenate([np.where(new < old, new + start, -1) for start in (0, old)])
    return params | {"body": _rows(params["body"], rows)}


def _with_new_places(params: Values, move: Move) -> Values:
    """A cell's place runs from −2 to 2 over the grid, so the weights take up the change."""
    body, bias = params["body"].copy(), params["hidden_bias"].copy()
    for row, axis in (-2, 1), (-1, 0):
        old, new, first = move.old[axis], move.new[axis], move.margins[axis][0]
        scale = (new - 1) / (old - 1) if old > 1 else 0
        bias += body[:, row] * (-2 - scale * np.linspace(-2, 2, new)[first])
        body[:, row] *= scale
    return params | {"body": body, "hidden_bias": bias}


def _with_new_stages(params: Values, count: int) -> Values:
    """A longer episode goes on with the last stage."""
    stages = np.minimum(np.arange(count), params["tempo_shift"].shape[1] - 1)
    return params | {name: params[name][:, stages] for name in params if name.endswith("_shift")}


def carried_over(
    params: Values,
    kinds: tuple[Any, Any],
    controller: Controller,
    genes: Genes,
    move: Move,
    old_task: ep.Task | None,
) -> Values:
    """Parameters that act on the old cells as they did before. Raises MisfitError if none can.

    Args:
        params: of N controllers.
        kinds: their `_target_`, and this run's.
        controller, genes: this run's.
        move: of their bodies.
        old_task: whose senses they read, if it is known.
    """
    theirs, ours = map(built_in, kinds)
    count = len(next(iter(params.values())))
    if theirs is Oscillator and ours in (Stages, Reflexes):  # at zero, what these add does nothing
        blank = {name: np.zeros((count, *gene.shape), int) for name, gene in genes.items()}
        params, old_task = blank | params, None
    elif ours in LEARNED and theirs in (Oscillator, *LEARNED):  # the network is not among the genes
        params, old_task = {name: params[name] for name in genes if name in params}, None
    elif not is_same_kind(*kinds):
        old_name, new_name = (str(kind).replace(":", ".").rpartition(".")[2] for kind in kinds)
        raise MisfitError(f"they are {old_name}, not {new_name}")
    if not move.grows:
        raise MisfitError("they were made for a larger grid")
    if set(params) != set(genes):
        raise MisfitError("they have other parameters")

    if old_task and ours in SENSING:
        params = _with_new_senses(params, controller, old_task)
    if ours is Stages:
        params = _with_new_stages(params, genes["tempo_shift"].shape[0])
    if move.old != move.new:
        if ours is SharedMlp:
            params = _with_new_places(params, move)
        elif ours is GlobalMlp:
            params = _with_new_points(params, move)
        elif theirs is Reflexes and getattr(controller, "mirrors", False):
            left, right = move.margins[1]
            if left != right:
                raise MisfitError("they mirror about the middle of the grid, which has moved")
    params = {name: _on_new_grid(params[name], gene.shape, move) for name, gene in genes.items()}
    if not fits(params, genes):
        raise MisfitError("they were made for other sizes or senses")
    return params
