"""The robots of one run, as rows: a line of descent, and the best of each generation."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evogym_physics import InputError
from evogym_search.files import names
from evogym_search.files.individuals import Log, check_id, no_such_robot, read_log
from evogym_search.files.inputs import saved_sources
from evogym_search.files.losses import lost_rows
from evogym_search.files.sources import Source
from evogym_search.files.summary import read_summary
from evogym_search.report.runs import Run
from evogym_search.text import body_text

_FOLDERS_SEARCHED = 4  # above a run, for a source that moved with it


class Robot(NamedTuple):
    run: str  # its folder
    id: int | None
    generation: int | None
    operator: str
    fitness: float
    reward: float
    body: str


def log_of(folder: Path) -> Log:
    path = folder / names.INDIVIDUALS
    if not path.exists() or (log := read_log(path)) is None:
        raise InputError(
            lost_rows(path)
            or f"{folder} has no rows in {names.INDIVIDUALS}. A run writes them with"
            " log_individuals=true."
        )
    return log


def _robot(folder: Path, log: Log, row: int) -> Robot:
    numbers = int(log.id[row]), int(log.generation[row])
    scores = float(log.fitness[row]), float(log.reward[row])
    return Robot(str(folder), *numbers, log.operator[row], *scores, log.body[row])


def _places(source: Source, heir: Path) -> Iterator[Path]:
    """Where it was, and then where it would be had both been moved together."""
    path = Path(source.path)
    yield path
    for above in heir.resolve().parents[:_FOLDERS_SEARCHED]:
        for start in range(path.is_absolute(), len(path.parts)):
            yield above.joinpath(*path.parts[start:])


def _origin(folder: Path, log: Log, row: int) -> tuple[Source, int] | None:
    """A generation's founders are the given robots, and then mutants of each in turn."""
    if log.operator[row] != "founder" or not (sources := saved_sources(folder)):
        return None
    robots = [(source, index) for source in sources for index in range(len(source.ids))]
    earlier = (log.generation[:row] == log.generation[row]) & (log.operator[:row] == "founder")
    return robots[int(earlier.sum()) % len(robots)]


def ancestry(
    folder: Path,
    id_: int | None = None,
    log: Log | None = None,
    may_read: Callable[[Path], bool] = lambda place: True,
) -> list[Robot]:
    """By first parents, oldest first, on through the runs that this one started from.

    By default it is the champion's, or before there is one the fittest robot's.
    """
    log, line, seen = log or log_of(folder), [], set()
    if id_ is None and isinstance(champion := read_summary(folder).get("champion"), dict):
        id_ = champion.get("id")
    if id_ is not None:
        check_id(id_)
    row = (
        int(np.argmax(np.nan_to_num(log.fitness, nan=-np.inf))) if id_ is None else log.row_of(id_)
    )
    if row is None:
        raise no_such_robot(folder, id_ or 0, log.id, is_logged=True)
    home = folder.resolve()
    while row is not None and (home, row) not in seen:
        seen.add((home, row))
        line.append(_robot(folder, log, row))
        if log.parent[row] >= 0 or (origin := _origin(folder, log, row)) is None:
            row = log.row_of(log.parent[row])
            continue
        source, index = origin
        old_id, body = int(source.ids[index]), body_text(source.robots.bodies[index].tolist())
        for place in filter(may_read, _places(source, folder)):
            if (old := _log_with(place, old_id, body)) is not None:
                folder, home, log, row = place, place.resolve(), old, old.row_of(old_id)
                break
        else:
            fitness = float(source.fitness[index])
            known_id = old_id if old_id >= 0 else None
            line.append(Robot(source.path, known_id, None, "given", fitness, np.nan, body))
            break
    return line[::-1]


def _log_with(folder: Path, id_: int, body: str) -> Log | None:
    """The log in this folder, if it has that very robot."""
    try:
        log = log_of(folder) if id_ >= 0 else None
    except (InputError, OSError):
        return None
    row = log and log.row_of(id_)
    return log if log and row is not None and log.body[row] == body else None


def best_of_generations(folder: Path, log: Log, count: int) -> list[Robot]:
    """Up to `count` robots with different bodies for each generation, the fittest first."""
    order = np.lexsort((-log.fitness, log.generation))
    order, robots = order[np.isfinite(log.fitness[order])], []
    for rows in np.split(order, np.flatnonzero(np.diff(log.generation[order])) + 1):
        best: dict[str, int] = {}
        for row in rows:
            best.setdefault(log.body[row], row)
            if len(best) == count:
                break
        robots += [_robot(folder, log, row) for row in best.values()]
    return robots


def leaders(run: Run) -> list[Robot]:
    """The best so far after each generation, which is all that metrics.csv knows."""
    columns = "generation", "best_fitness", "best_reward", "best_body"
    rows = zip(*(run.metrics.get(name, ()) for name in columns), strict=False)
    return [Robot(str(run.folder), None, int(g), "", f, r, body) for g, f, r, body in rows if body]
