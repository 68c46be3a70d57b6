"""What `start_from` names: the robots of runs, sweeps and files, and where each came from."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evogym_physics as ep
from evogym_search.files import names
from evogym_search.files.champion import load_champion
from evogym_search.files.folder import load_settings, missing_folder, run_folders
from evogym_search.files.logs import write_table
from evogym_search.files.population import Population, load_population

_OF_THE_TASK = "world", "reward", "item"
_warn = logging.getLogger("evogym_search").warning


class Source(NamedTuple):
    """Robots from one place, as they were there."""

    robots: Population
    path: str  # of the run or the file
    task: str  # the id of the benchmark task that they evolved on, or ""
    ids: np.ndarray  # (N,) in that run; -1 if they are not from a search
    fitness: np.ndarray  # (N,) there; NaN if it is not known

    def take(self, rows: Any) -> "Source":
        return self._replace(
            robots=self.robots.take(rows), ids=self.ids[rows], fitness=self.fitness[rows]
        )


def listed_paths(start_from: Any) -> list[str]:
    """The command line gives a list as the text "[a,b]", since a path may hold brackets too."""
    paths = start_from if isinstance(start_from, list) else [start_from]
    text = str(paths[0])
    if len(paths) == 1 and re.fullmatch(r"\[.*\]", text) and not os.path.lexists(text):
        paths = [path.strip().strip("'\"") for path in text[1:-1].split(",")]
    if not all(isinstance(path, str | int) and path != "" for path in paths):
        raise ep.InputError(f"start_from is {start_from!r}. Give a path, or a list as [a,b].")
    return [str(path) for path in paths]


def valid_robots(path: str | Path) -> Population:
    """Without those that failed."""
    population = load_population(path)
    if population.fitness is not None and np.isfinite(population.fitness).any():
        population = population.take(np.isfinite(population.fitness))
    for index, body in enumerate(population.bodies):
        ep.check_body(body, source=f"body {index} (counted from 0) in {path}")
    return population


def stored_ids(robots: Population) -> np.ndarray:
    """A run's population names its robots by their ids."""
    labels = [""] * len(robots.bodies) if robots.names is None else robots.names.astype(str)
    return np.array([int(text) if text.isdecimal() and len(text) < 19 else -1 for text in labels])


def stored_fitness(robots: Population) -> np.ndarray:
    return (
        np.full(len(robots.bodies), np.nan)
        if robots.fitness is None
        else robots.fitness.astype(float)
    )


def _benchmark_task(settings: dict[str, Any]) -> str:
    task = settings.get("task")
    if not isinstance(task, dict) or task.get("file") or any(map(settings.get, _OF_THE_TASK)):
        return ""
    return task["id"] if task.get("id") in ep.TASK_IDS else ""


def _source(path: Path) -> Source:
    robots = valid_robots(path)
    ids, fitness, settings = np.full(len(robots.bodies), -1), stored_fitness(robots), {}
    run = path.parent if path.name in (names.POPULATION, names.CHAMPION) else path
    try:
        if robots.params and robots.names is None and len(ids) == 1:
            champion = load_champion(path)
            ids[0], fitness[0], settings = champion.id, champion.fitness, champion.config
        elif (run / names.CONFIG).exists() or (run / names.CHECKPOINTS).is_dir():
            ids, settings = stored_ids(robots), load_settings(run / names.CONFIG)
        elif (run / names.TRAINING).exists() or (run / names.BATCHES).is_dir():
            settings = load_settings(run / names.TRAINING)
    except ep.InputError as error:
        _warn("The robots of %s are used without their past: %s", path, error)
    home = run if (run / names.CONFIG).exists() else path
    return Source(robots, str(home.resolve()), _benchmark_task(settings), ids, fitness)


def _sources_in(path: Path, own_folder: Path | None) -> Iterator[Source]:
    if not path.exists():
        is_cut = str(path).startswith("[") or str(path).endswith("]")
        hint = " Write a list as [a,b]." * is_cut
        raise ep.InputError(f"start_from: {missing_folder(path)}{hint}")
    try:
        yield _source(path)
        return
    except ep.InputError:
        runs = list(run_folders(path)) if path.is_dir() else []
        if runs in ([], [path]):
            raise
    # A run that is written below its own source must find the same robots when it starts again.
    own = own_folder and own_folder.resolve()
    if own and (own.parent / names.SWEEP).exists() and own.parent != path.resolve():
        own = own.parent
    runs = [run for run in runs if not (own and run.resolve().is_relative_to(own))]
    ready = [run for run in runs if (run / names.POPULATION).is_file()]
    if not ready:
        raise ep.InputError(f"no run in {path} has a {names.POPULATION} yet. Resume them first.")
    for run in runs:
        if run in ready:
            yield _source(run)
        else:
            _warn("%s has no robots yet, in %s: left out.", run, names.POPULATION)


def read_sources(start_from: Any, run_dir: str | None) -> list[Source]:
    """A folder with runs below it gives one for each. What is named twice counts once."""
    own = Path(run_dir) if run_dir else None
    found = (
        s for path in listed_paths(start_from) for s in _sources_in(Path(path).expanduser(), own)
    )
    sources: list[Source] = []
    for source in found:  # a run and its champion have one path
        known = [id_ for other in sources if other.path == source.path for id_ in other.ids]
        if (is_new := ~np.isin(source.ids, known)).any():
            sources.append(source.take(is_new))
    return sources


def padded(bodies: np.ndarray, grid: Sequence[int], left: int = 0) -> np.ndarray:
    """(N, H, W) bodies on the bottom row of a grid that is no smaller."""
    rows, columns = np.subtract(grid, bodies.shape[1:])
    return np.pad(bodies, ((0, 0), (rows, 0), (left, columns - left)))


def _ranking(sources: Sequence[Source]) -> np.ndarray:
    """All their robots, best first. Scores on two tasks do not compare, so those take turns."""
    tasks = [source.task or source.path for source in sources]
    sizes = [len(source.ids) for source in sources]
    fitness = np.concatenate([source.fitness for source in sources])
    order, task_of = np.argsort(-fitness, kind="stable"), np.repeat(tasks, sizes)
    places = np.empty(len(order), int)
    for task in set(tasks):
        rows = order[task_of[order] == task]
        places[rows] = np.arange(len(rows))
    return np.argsort(places, kind="stable")


def _most_varied(bodies: np.ndarray, count: int) -> list[int]:
    """The first, and then each time the body that differs most from the nearest one chosen."""
    cells, chosen = bodies.reshape(len(bodies), -1), [0]
    distances = np.full(len(cells), np.inf)
    while len(chosen) < count:
        distances = np.minimum(distances, (cells != cells[chosen[-1]]).sum(axis=1))
        distances[chosen[-1]] = -1
        chosen.append(int(np.argmax(distances)))
    return chosen


def picked(sources: Sequence[Source], count: int | None, pick: str) -> list[Source]:
    """The best or the most varied `count` robots, in their sources."""
    sizes = [len(source.ids) for source in sources]
    if count is None or count >= sum(sizes):
        return list(sources)
    order = _ranking(sources)
    if pick == "varied":
        grid = np.max([source.robots.bodies.shape[1:] for source in sources], axis=0)
        bodies = np.concatenate([padded(source.robots.bodies, grid) for source in sources])
        order = order[_most_varied(bodies[order], count)]
    is_chosen = np.split(np.isin(np.arange(sum(sizes)), order[:count]), np.cumsum(sizes)[:-1])
    return [s.take(rows) for s, rows in zip(sources, is_chosen, strict=True) if rows.any()]


def save_founders(folder: Path, rows: Sequence[dict[str, Any]]) -> None:
    write_table(folder / names.FOUNDERS, {name: [row[name] for row in rows] for name in rows[0]})
