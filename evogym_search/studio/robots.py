"""The single robots of a run: a generation, a line of descent, and one to play."""

import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from evogym_physics import InputError
from evogym_search.files import names
from evogym_search.files.champion import Champion, load_champion
from evogym_search.files.individuals import find_individual, not_kept
from evogym_search.files.log_index import LogIndex, index_log
from evogym_search.files.summary import read_summary
from evogym_search.report.lineage import ancestry, leaders
from evogym_search.report.runs import Run
from evogym_search.run import rescoring
from evogym_search.studio import trust
from evogym_search.studio.runs import stamp
from evogym_search.studio.wire import Message
from evogym_search.studio.workspace import Workspace

PAGE = 48  # robots of a generation
_INDEXING = threading.Lock()  # the page asks twice at once, and the second can use the first's work


@lru_cache(maxsize=2)  # each holds its file
def _index_as_of(path: Path, version: str) -> LogIndex | None:
    return index_log(path)


def _index(folder: Path) -> LogIndex | None:
    path = folder / names.INDIVIDUALS
    with _INDEXING:
        return _index_as_of(path, stamp(path)) if path.exists() else None


def _fittest_first(index: LogIndex, number: int) -> list[Message]:
    if not (rows := np.flatnonzero(index.generation == number)).size:
        return []
    log = index.take(rows.tolist())
    order = np.argsort(-np.nan_to_num(log.fitness, nan=-np.inf), kind="stable")
    return [{key: column[row] for key, column in log._asdict().items()} for row in order]


def generation(folder: Path, number: int | None, start: int) -> Message:
    """By default the latest. `last` is None if the run logs no robots."""
    if (index := _index(folder)) is None:
        return {"robots": [], "count": 0, "number": None, "last": None}
    last = int(index.generation.max())
    number = last if number is None else number
    robots = _fittest_first(index, number)
    page = robots[start : start + PAGE]
    return {"robots": page, "count": len(robots), "number": number, "last": last}


def _best_id(run: Run) -> int | None:
    """The champion's, or while there is none that of the fittest so far."""
    champion = read_summary(run.folder).get("champion")
    if run.has_current_summary and isinstance(champion, dict):
        return champion.get("id")
    if not run.metrics or (index := _index(run.folder)) is None:
        return None
    best = run.metrics["best_fitness"]
    robots = _fittest_first(index, int(run.metrics["generation"][np.argmax(best == best[-1])]))
    return int(robots[0]["id"]) if robots else None


def _rows_of_descent(index: LogIndex, row: int) -> list[int]:
    """With the oldest one's whole generation, in which a founder's place tells its source."""
    parent_rows, rows = index.rows_of(index.parent), {row}
    while parent_rows[row] >= 0 and parent_rows[row] not in rows:
        rows.add(row := int(parent_rows[row]))
    return sorted(rows.union(np.flatnonzero(index.generation == index.generation[row]).tolist()))


def descent(workspace: Workspace, run: Run) -> Message:
    """The best robot's ancestors at each change of body, or without a log the leaders' bodies."""
    index, id_ = _index(run.folder), _best_id(run)
    row = int(index.rows_of(np.array(id_))) if index and isinstance(id_, int) else -1
    if index and row >= 0:
        log = index.take(_rows_of_descent(index, row))
        line = ancestry(run.folder, id_, log, workspace.may_read_run)
    else:
        line = leaders(run)
    shown = [
        robot
        for place, robot in enumerate(line)
        if place in (0, len(line) - 1) or robot.body != line[place - 1].body
    ]
    homes = {  # None for a source that is a file, or out of reach
        path: workspace.name_of(Path(path)) if workspace.may_read_run(Path(path)) else None
        for path in {robot.run for robot in shown if robot.operator != "given"}
    }
    robots = [robot._asdict() | {"run": homes.get(robot.run)} for robot in shown]
    return {"robots": robots, "count": len(line), "isAncestry": row >= 0}


def with_actions(run: Run, id_: int | None) -> Champion:
    """By default the best. Any but the champion is run again, if its controller is built in."""
    if run.has_current_summary and id_ in (None, _best_id(run)):
        return load_champion(run.folder)
    if (id_ := _best_id(run) if id_ is None else id_) is None:
        raise InputError("the run has no robot to play yet. Wait for it, or resume it.")
    settings = trust.saved_settings(run.folder)
    parts = {key: settings.get(key) for key in ("task", "controller")}
    trust.refuse_code(parts, "The run's champion plays without it, once the run has stopped.")
    index = _index(run.folder)
    row = int(index.rows_of(np.array(id_))) if index else -1
    individual = find_individual(run.folder, id_, index.take([row]) if index and row >= 0 else None)
    if not individual.params:
        raise InputError(f"{not_kept(individual)} Open its body in Design to try it.")
    return rescoring.replay(run.folder, individual, trust_code=False, held_out=0)
