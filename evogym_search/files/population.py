"""Sets of bodies, with or without controllers: our population files, and users' own."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.files import names
from evogym_search.files.champion import CHAMPION_VERSION
from evogym_search.files.npz import read_tree, write_tree
from evogym_search.files.tables import read_table
from evogym_search.genes import Values
from evogym_search.text import natural_order

POPULATION_VERSION = 1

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
            controller = None if settings is None else dict(json.loads(str(settings)))
        except (KeyError, TypeError, ValueError):
            raise ep.InputError(
                f"{source} is not a usable population. Give a run's {names.POPULATION}."
            ) from None
        return Population(
            **given | {"bodies": as_bodies(tree["bodies"], source)}, controller=controller
        )


def as_bodies(grids: Any, source: Any) -> np.ndarray:
    """(N, H, W). Smaller grids are padded above and to the right, which leaves the spawn alone."""
    if not (isinstance(grids, np.ndarray) and grids.ndim == 3):
        try:
            grids = [np.array(grid, float) for grid in grids]
            rows, columns = np.max([grid.shape for grid in grids], axis=0)
            grids = np.array(
                [np.pad(g, ((rows - g.shape[0], 0), (0, columns - g.shape[1]))) for g in grids]
            )
        except (TypeError, ValueError):
            raise ep.InputError(
                f"{source} is not a list of bodies. Give each as rows of equal length."
            ) from None
    if grids.size == 0 or max(grids.shape[1:]) > ep.MAX_BODY_SIDE or grids.dtype.kind not in "iuf":
        raise ep.InputError(
            f"{source} holds {grids.dtype} of shape {grids.shape}. Give numbers of shape (N, H, W),"
            f" with H and W up to {ep.MAX_BODY_SIDE}."
        )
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


def _from_numpy(path: Path) -> Population | None:
    if ep.storage.read_start(path, 2) == b"PK":
        arrays = ep.storage.read_arrays(path, "Save the bodies with np.save or np.savez.")
        if {"format_version", "bodies"} <= set(arrays):
            return Population.from_tree(read_tree(path, POPULATION_VERSION), path)
        if {"format_version", "body", "controller"} <= set(arrays):
            _one_robot(path)
            champion = read_tree(path, CHAMPION_VERSION)
            robot = {"bodies": champion["body"], "params": champion.get("params")}
            return Population.from_tree(
                trees.take(robot, None) | {"controller": champion["controller"]}, path
            )
        stacks = {name: array for name, array in arrays.items() if array.ndim == 3}
        if len(stacks) > 1 and "bodies" not in stacks:
            raise ep.InputError(
                f'{path} holds several stacks of grids. Name the right one "bodies".'
            )
        if not stacks and len(arrays) > 2:
            return Population(as_bodies(list(arrays.values()), path), np.array(list(arrays)))
        stack = stacks.get("bodies", next(iter(stacks.values()), None))
    else:
        try:
            stack = np.load(path, mmap_mode="r")  # mapped, so that a header cannot ask for memory
        except (ValueError, EOFError, SyntaxError):
            return None
    return None if stack is None or stack.ndim != 3 else Population(as_bodies(stack, path))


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
    if len(blocks) < 2 or "{" in text:
        return None
    parsed = [ep.storage.parse_grid(b, f"{path}, body {i}") for i, b in enumerate(blocks)]
    if len(heights := sorted(set(map(len, parsed)))) > 1:  # or a stray blank line has split one
        raise ep.InputError(
            f"the grids in {path} have {heights} rows. Give all the same number, and a blank line"
            " only between two bodies."
        )
    return Population(as_bodies(parsed, path))


def _joined(parts: Sequence[Population]) -> Population:
    joined = trees.join(*(part._replace(controller=None) for part in parts))
    return joined._replace(controller=parts[0].controller)


def _from_folder(folder: Path) -> Population:
    if (folder / names.POPULATION).is_file():
        return load_population(folder / names.POPULATION)
    if batches := sorted((folder / names.BATCHES).glob("batch_*.npz")):
        return _joined([load_population(batch) for batch in batches])
    if (folder / names.CONFIG).exists():
        raise ep.InputError(f"the run in {folder} has no {names.POPULATION} yet. Resume it first.")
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
    is_numpy = ep.storage.read_start(path, 6).startswith((b"PK\x03\x04", b"\x93NUMPY"))
    many = _from_numpy(path) if is_numpy else _from_text(path)
    return many or Population(_one_robot(path)[None], np.array([path.stem]))
