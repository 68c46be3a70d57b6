"""Every robot of a run: individuals.csv, and wherever its controller was kept."""

import logging
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evogym_physics import InputError
from evogym_physics.storage import DamagedFileError
from evogym_search import trees
from evogym_search.checks import check_number
from evogym_search.files import names
from evogym_search.files.checkpoints import CHECKPOINT_VERSION, newest_first
from evogym_search.files.folder import load_settings, missing_folder
from evogym_search.files.losses import lost_rows
from evogym_search.files.npz import read_tree, write_tree
from evogym_search.files.population import load_population
from evogym_search.files.sources import stored_ids
from evogym_search.files.tables import Table, parse_table, read_pieces
from evogym_search.genes import Values
from evogym_search.strategies.individuals import Individuals
from evogym_search.text import body_grid

KEPT_VERSION = 1
_KEPT_FILES = f"from_{'[0-9]' * 12}.npz"
_COLUMNS = "id", "parents", "generation", "operator", "body", "fitness", "reward"


class Log(NamedTuple):
    """individuals.csv, in order of id. Each array is (robots,)."""

    id: np.ndarray
    parent: np.ndarray  # the first one, or -1
    generation: np.ndarray
    operator: np.ndarray
    body: np.ndarray  # as text
    fitness: np.ndarray
    reward: np.ndarray

    def row_of(self, id_: int) -> int | None:
        row = bisect_left(self.id, id_)
        return row if row < len(self.id) and self.id[row] == id_ else None


class Individual(NamedTuple):
    id: int
    generation: int  # -1 if no file says
    body: np.ndarray  # (H, W)
    params: Values | None  # of its controller, if that was kept


def _piece(table: Table) -> Log:
    bodies, parents = table.bodies("body"), []
    for row, text in enumerate(table.cells["parents"]):
        first = (text.split() or ["-1"])[0].removesuffix(".0")
        if not (first == "-1" or (first.isdecimal() and len(first) < 19)):
            raise table.refusal("parents", row, "a list of ids")
        parents.append(int(first))
    ids, generations = (table.counts(name).astype(int) for name in ("id", "generation"))
    scores = table.numbers("fitness"), table.numbers("reward")
    return Log(ids, np.array(parents), generations, table.texts("operator"), bodies, *scores)


def parse_log(text: str, path: Path) -> Log:
    """From the header and one or more rows."""
    table = parse_table(text, path, _COLUMNS)
    assert table is not None
    return _piece(table)


def read_log(path: Path) -> Log | None:
    """None if it has no rows."""
    if not (pieces := [_piece(table) for table in read_pieces(path, _COLUMNS)]):
        return None
    log = trees.join(*pieces)
    return trees.take(log, np.argsort(log.id, kind="stable"))


def _kept_path(folder: Path, first_id: int) -> Path:
    return folder / names.KEPT / f"from_{first_id:012d}.npz"


def keep_controllers(folder: Path, scored: Individuals, which: str) -> None:
    """A file for each generation."""
    if kept := {"last": None, "best": scored.best(1), "all": scored}[which]:
        content = kept._asdict() | {"genomes": {"controller": kept.genomes["controller"]}}
        write_tree(_kept_path(folder, scored.ids[0]), content, KEPT_VERSION)


def forget_controllers(folder: Path, first_id: int) -> None:
    """Those kept after the last checkpoint, whose ids a resumed run may give to other robots."""
    for path in (folder / names.KEPT).glob(_KEPT_FILES):
        if path >= _kept_path(folder, first_id):
            path.unlink()


def _is_sound(group: dict[str, Any]) -> bool:
    ids, generations, bodies = group["ids"], group["generations"], group["bodies"]
    arrays = ids, generations, bodies, *trees.flatten(group["genomes"]).values()
    return [(np.ndim(a), np.asarray(a).dtype.kind) for a in arrays[:3]] == [
        (1, "i"),
        (1, "i"),
        (3, "i"),
    ] and len({np.shape(array)[:1] for array in arrays}) == 1


def _groups(tree: Any, path: Path) -> Iterator[dict[str, Any]]:
    """All the `Individuals` in a file, wherever a strategy keeps them."""
    if isinstance(tree, dict) and set(Individuals._fields) <= set(tree):
        if not _is_sound(tree):
            raise InputError(f"{path} is not what the run wrote. Restore it, or move it away.")
        yield tree
    elif isinstance(tree, dict):
        for node in tree.values():
            yield from _groups(node, path)


def _with_controllers(folder: Path, id_: int | None) -> Iterator[dict[str, Any]]:
    """The groups that may hold that robot, or any."""
    if (folder / names.POPULATION).exists():
        robots = load_population(folder / names.POPULATION)
        genomes, unknown = {"controller": robots.params}, np.full(len(robots.bodies), -1)
        ids = stored_ids(robots)
        yield {"ids": ids, "generations": unknown, "bodies": robots.bodies, "genomes": genomes}
    kept = sorted((folder / names.KEPT).glob(_KEPT_FILES))
    for path in kept if id_ is None else [p for p in kept if p <= _kept_path(folder, id_)][-1:]:
        yield from _groups(read_tree(path, KEPT_VERSION), path)
    for path in newest_first(folder):
        try:
            saved = read_tree(path, CHECKPOINT_VERSION)
        except DamagedFileError as error:
            logging.getLogger("evogym_search").warning("%s", error)
            continue
        # Once robots learn, a strategy holds their genes and not what they have learned.
        yield from _groups(saved["state"] if "learned" in saved.get("state", ()) else saved, path)


def kept_controllers(folder: Path) -> dict[int, Values]:
    """By id."""
    return {
        int(id_): trees.take(group["genomes"]["controller"], place)
        for group in _with_controllers(folder, None)
        for place, id_ in enumerate(group["ids"])
    }


def check_id(id_: Any) -> None:
    check_number("the robot's id", id_, 0, 10**18, whole=True)


def no_such_robot(folder: Path, id_: int, known: np.ndarray, is_logged: bool) -> InputError:
    known = np.unique(known)
    closest = np.sort(known[np.argsort(abs(known - float(id_)), kind="stable")[:3]])
    hint = (
        f"The nearest ids are {', '.join(map(str, closest))}." if known.size else "It has none yet."
    )
    if loss := lost_rows(folder / names.INDIVIDUALS):
        hint += f" {loss}"
    elif not is_logged:
        hint += " A run records every robot with log_individuals=true."
    return InputError(f"the run in {folder} has no robot {id_}. {hint}")


def find_individual(folder: Path, id_: int, log: Log | None = None) -> Individual:
    """`log` is a part of the run's log with this robot in it, which saves reading the whole."""
    check_id(id_)
    if not folder.exists():
        raise InputError(missing_folder(folder))
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and ids belong to a run. Name the run's folder.")
    load_settings(folder / names.CONFIG)  # refuses a folder that is no run
    if log is None and (folder / names.INDIVIDUALS).exists():
        log = read_log(folder / names.INDIVIDUALS)
    found, known = None, [np.zeros(0, int) if log is None else log.id]
    if log and (row := log.row_of(id_)) is not None:
        found = Individual(id_, int(log.generation[row]), body_grid(log.body[row]), None)
    for group in _with_controllers(folder, id_):
        known.append(group["ids"][group["ids"] >= 0])
        for place in np.flatnonzero(group["ids"] == id_):
            body, params = group["bodies"][place], trees.take(group["genomes"]["controller"], place)
            if found is None or np.array_equal(found.body, body):
                generation = max(
                    int(group["generations"][place]), found.generation if found else -1
                )
                found = Individual(id_, generation, body, params)
        if found and found.params and found.generation >= 0:
            break
    if found is None:
        raise no_such_robot(folder, id_, np.concatenate(known), log is not None)
    return found


def not_kept(individual: Individual) -> str:
    return (
        f"the controller of robot {individual.id} was not kept. A run keeps those of its last"
        f" population, in {names.POPULATION}; with keep_controllers=best also each generation's"
        f" best, and with keep_controllers=all every one, in {names.KEPT}."
    )
