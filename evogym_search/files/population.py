"""Sets of bodies, with or without controllers: our population files, and users' own."""

import json
import logging
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.files import names
from evogym_search.files.champion import CHAMPION_VERSION
from evogym_search.files.folder import run_folders
from evogym_search.files.npz import MOST_PLAIN_BYTES, read_tree, write_tree
from evogym_search.files.tables import read_table
from evogym_search.genes import Values
from evogym_search.text import natural_order

POPULATION_VERSION = 1

_MOST_CELLS = 2**25  # of a set, in which no body counts for less than 5×5
_SAVE_WITH_NUMPY = "Save the bodies with np.save or np.savez."
_BODY_SUFFIXES = (".npz", ".npy", ".json", ".csv", ".tsv", ".txt")
_BODY_TEXT = re.compile(r"(\|\d+)+\|")


class Population(NamedTuple):
    bodies: np.ndarray  # (N, H, W), top row first
    names: np.ndarray | None = None  # (N,) text, if they have any
    params: Values | None = None  # of their controllers
    controller: dict[str, Any] | None = None  # its settings
    fitness: np.ndarray | None = None
    body_genes: Values | None = None  # what the bodies were decoded from

    def take(self, rows: Any) -> "Population":
        arrays = trees.take(self._replace(controller=None), rows)
        return arrays._replace(controller=self.controller)

    def as_tree(self) -> dict[str, Any]:
        settings = self.controller and json.dumps(self.controller)
        return self._asdict() | {"bodies": self.bodies.astype(np.int8), "controller": settings}

    def save(self, path: str | Path, **more: Any) -> None:
        write_tree(Path(path), self.as_tree() | more, POPULATION_VERSION)

    @staticmethod
    def from_tree(tree: dict[str, Any], source: Any) -> "Population":
        try:
            given: Any = {name: tree.get(name) for name in Population._fields}
            settings = given.pop("controller")
            if {len(leaf) for leaf in trees.flatten(given).values()} != {len(tree["bodies"])}:
                raise ValueError
            labels, fitness = given["names"], given["fitness"]
            is_scored = fitness is None or (fitness.ndim == 1 and fitness.dtype.kind in "iuf")
            if np.ndim(labels) > 1 or not is_scored:
                raise ValueError
            controller = None if settings is None else dict(json.loads(str(settings)))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            raise ep.InputError(
                f"{source} is not a usable population. Give a run's {names.POPULATION}."
            ) from None
        return Population(
            **given | {"bodies": as_bodies(tree["bodies"], source)}, controller=controller
        )


def _check_size(shape: Sequence[int], source: Any) -> None:
    """Of (N, H, W), before it is allocated."""
    count, *grid = map(int, shape)
    if max(grid) > ep.MAX_BODY_SIDE:
        raise ep.InputError(
            f"{source} holds grids of shape {tuple(grid)}. Give numbers of shape (N, H, W),"
            f" with H and W up to {ep.MAX_BODY_SIDE}."
        )
    if count > (most := _MOST_CELLS // max(math.prod(grid), 25)):
        raise ep.InputError(
            f"{source} is too large: it holds {count:,} bodies, and the limit at their size is"
            f" {most:,}. Give fewer."
        )


def _stacked(grids: Any, source: Any) -> np.ndarray:
    try:
        grids = [np.array(grid, float) for grid in grids]
        rows, columns = np.max([grid.shape for grid in grids], axis=0)
    except (TypeError, ValueError, OverflowError):
        raise ep.InputError(
            f"{source} is not a list of bodies. Give each as rows of equal length."
        ) from None
    _check_size((len(grids), rows, columns), source)
    stack = np.zeros((len(grids), rows, columns))
    for padded, grid in zip(stack, grids, strict=True):
        padded[rows - grid.shape[0] :, : grid.shape[1]] = grid
    return stack


def as_bodies(grids: Any, source: Any) -> np.ndarray:
    """(N, H, W). Smaller grids are padded above and to the right, which leaves the spawn alone."""
    if not (isinstance(grids, np.ndarray) and grids.ndim == 3):
        grids = _stacked(grids, source)
    if grids.size == 0 or grids.dtype.kind not in "iuf":
        raise ep.InputError(
            f"{source} holds {grids.dtype} of shape {grids.shape}. Give numbers of shape (N, H, W)."
        )
    _check_size(grids.shape, source)
    is_known = np.isin(grids, range(ep.CONTRACTILE + 1)).all(axis=(1, 2))
    if not is_known.all():
        raise ep.InputError(
            f"in {source}, body {np.argmin(is_known)} (counted from 0) holds a value that is no"
            f" voxel code. Use whole numbers from 0 to {ep.CONTRACTILE}."
        )
    return grids.astype(np.int32)


def _one_robot(path: Path) -> np.ndarray:
    body, links = ep.load_robot(path)
    if links.size < ep.get_full_connectivity(body).size:
        raise ep.InputError(
            f"the robot in {path} leaves some neighbours unlinked, which one of a set cannot."
            " Give it alone as robot=FILE, or save it without its connections."
        )
    return body


def _refuse_flattened(grid: Any, path: Path) -> None:
    """Where many bodies are expected, a lone grid may hold one in each row."""
    shape = ep.storage.flattened_shape(grid)
    if shape and not len(grid) == math.prod(shape) < 25:  # as a 9×9 body is
        raise ep.InputError(
            f"{path} could be one body, or a flattened {shape[0]}×{shape[1]} body in each row."
            f" Save it with np.save, in the shape (N, {shape[0]}, {shape[1]}) for many"
            f" or (1, {len(grid)}, {math.prod(shape)}) for one."
        )


def _from_stack(array: np.ndarray, path: Path) -> Population | None:
    if array.ndim == 2 and array.dtype.kind in "iuf":
        _refuse_flattened(array, path)
    return Population(as_bodies(array, path)) if array.ndim == 3 else None


def _from_npy(path: Path) -> Population | None:
    try:
        array = np.load(path, mmap_mode="r")  # mapped, so that a header cannot ask for memory
    except (ValueError, TypeError, EOFError, SyntaxError, OverflowError, TokenError):
        return None
    return _from_stack(array, path)


def _from_npz(path: Path) -> Population | None:
    shapes = ep.storage.array_shapes(path, _SAVE_WITH_NUMPY)
    if {"format_version", "body", "controller"} <= set(shapes):
        _one_robot(path)
        champion = read_tree(path, CHAMPION_VERSION, MOST_PLAIN_BYTES)
        robot = {"bodies": champion.get("body"), "params": champion.get("params")}
        return Population.from_tree(
            trees.take(robot, None) | {"controller": champion["controller"]}, path
        )
    stacks = [name for name, shape in shapes.items() if len(shape) == 3]
    stacks = ["bodies"] if "bodies" in stacks else stacks
    if len(stacks) > 1:
        raise ep.InputError(f'{path} holds several stacks of grids. Name the right one "bodies".')
    if stacks:
        _check_size(shapes[stacks[0]], path)
    if stacks == ["bodies"] and "format_version" in shapes:
        return Population.from_tree(read_tree(path, POPULATION_VERSION), path)
    if not stacks and len(shapes) > 2:
        if {len(shape) for shape in shapes.values()} != {2}:
            raise ep.InputError(f"{path} holds arrays that are no grids. {_SAVE_WITH_NUMPY}")
        _check_size((len(shapes), *np.max(list(shapes.values()), axis=0)), path)
    arrays = ep.storage.read_arrays(path, _SAVE_WITH_NUMPY, MOST_PLAIN_BYTES)
    if stacks or len(arrays) == 1:
        return _from_stack(arrays[next(iter(stacks or arrays))], path)
    if len(arrays) > 2:
        return Population(as_bodies(list(arrays.values()), path), np.array(list(arrays)))
    return None


def _from_text(path: Path) -> Population | None:
    start = ep.storage.read_start(path, 2**16).replace(b"\0", b"").decode(errors="replace")
    column = _BODY_TEXT.search(start) and re.search(r"(?i)\bbody\b", start)
    if column and (table := read_table(path, [column[0]])):
        texts = list(table.cells[column[0]])
        for row, text in enumerate(texts):
            if not _BODY_TEXT.fullmatch(text.strip()):
                raise table.refusal(column[0], row, "a body such as |033|124|")
        grids = [
            [list(row) for row in text.strip()[1:-1].split("|")] for text in dict.fromkeys(texts)
        ]
        return Population(as_bodies(grids, path))
    text = ep.storage.read_text(path)
    if re.match(r"(\s|(#|//).*\n)*+\[\s*\[\s*\[", text):
        return Population(as_bodies(ep.storage.parse_json(text, str(path)), path))
    blocks = [b for b in re.split(r"\n(?:[ \t,;]*\n)+", text) if re.search(r"(?m)^\W*\d", b)]
    if "{" in text:
        return None
    if len(blocks) < 2:
        _refuse_flattened(ep.storage.parse_grid(text, str(path)), path)
        return None
    parsed = [ep.storage.parse_grid(b, f"{path}, body {i}") for i, b in enumerate(blocks)]
    if len(heights := sorted(set(map(len, parsed)))) > 1:  # or a stray blank line has split one
        raise ep.InputError(
            f"the grids in {path} have {heights} rows. Give all the same number, and a blank line"
            " only between two bodies."
        )
    if heights == [1]:  # as Python's csv module writes on Windows, unless given newline=""
        raise ep.InputError(
            f"{path} has a blank line after every row: is it one body or many? Remove those lines"
            " for one, or write many as a JSON list of grids."
        )
    return Population(as_bodies(parsed, path))


_READERS = {b"PK\x03\x04": _from_npz, b"\x93NUM": _from_npy}


def _from_training(folder: Path, batches: Sequence[Path]) -> Population:
    parts = [load_population(batch) for batch in batches]
    try:
        joined = trees.join(*(part._replace(controller=None) for part in parts))
    except ValueError:
        raise ep.InputError(
            f"the files in {folder / names.BATCHES} are not of one training. Keep one's alone."
        ) from None
    with suppress(ep.InputError, KeyError):  # the controllers do not need the inputs
        given = ep.storage.array_shapes(folder / names.INPUTS, "")["founders/bodies"][0]
        if (found := len(joined.bodies)) < given:
            logging.getLogger("evogym_search").warning(
                "%s lacks a batch: it has %d of the %d bodies. Resume the training for the rest.",
                *(folder / names.BATCHES, found, given),
            )
    return joined._replace(controller=parts[0].controller)


def _from_folder(folder: Path) -> Population:
    if (folder / names.POPULATION).is_file():
        return load_population(folder / names.POPULATION)
    if batches := sorted((folder / names.BATCHES).glob("batch_*.npz")):
        return _from_training(folder, batches)
    if (folder / names.CONFIG).exists():
        raise ep.InputError(f"the run in {folder} has no {names.POPULATION} yet. Resume it first.")
    if (folder / names.TRAINING).exists():
        raise ep.InputError(f"{folder / names.BATCHES} holds no batch yet. Resume the training.")
    if {names.SWEEP, names.REPORT} & {path.name for path in folder.iterdir()}:
        run = next(run_folders(folder), folder / "0")
        raise ep.InputError(f"{folder} is a sweep or a report. For bodies, name a run: {run}.")
    folder = folder / "structure" if (folder / "structure").is_dir() else folder
    files = [
        path
        for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name))
        if path.suffix.lower() in _BODY_SUFFIXES and path.name[0] not in ".~"
    ]
    if not files:
        raise ep.InputError(
            f"{folder} holds no body files. Give a folder of {', '.join(_BODY_SUFFIXES)}."
        )
    return Population(
        as_bodies(list(map(_one_robot, files)), folder), np.array([f.stem for f in files])
    )


def load_population(path: str | Path) -> Population:
    """Reads many bodies, and their controllers if they have any. It runs no code.

    Args:
        path: a run; the output of `train-controllers`; a folder of body files, such as EvoGym's
            generation_N/structure; an .npy or .npz with an (N, H, W) array; a JSON list of grids;
            text with a blank line between grids; or a CSV file with our `body` column.
    """
    path = Path(path)
    if path.is_dir():
        return _from_folder(path)
    many = _READERS.get(ep.storage.read_start(path, 4), _from_text)(path)
    return many or Population(_one_robot(path)[None], np.array([path.stem]))
