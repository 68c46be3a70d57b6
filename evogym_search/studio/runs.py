"""How the folder's runs stand: their states, scores, curves, maps and fronts."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from evogym_physics import InputError
from evogym_search.files import names
from evogym_search.files.elites import read_front
from evogym_search.files.folder import is_held
from evogym_search.report.curves import cost_column
from evogym_search.report.grouping import differing_conditions
from evogym_search.report.runs import Run, State, read_run
from evogym_search.studio.jobs import Job, Jobs
from evogym_search.studio.plans import command_text
from evogym_search.studio.wire import Message
from evogym_search.studio.workspace import Workspace

_MOST_POINTS = 600  # of a curve
_MOST_POLICIES = 8  # the page has so many colours
_WATCHED = names.CONFIG, names.METRICS, names.SUMMARY, names.ERROR, names.ELITES, names.FRONT


def stamp(*paths: Path) -> str:
    """It changes when one of the files does."""
    marks = []
    for path in paths:
        with suppress(OSError):
            marks.append(((status := path.stat()).st_mtime_ns, status.st_size))
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]


def _failure(run: Run, job: Job | None) -> str | None:
    """The job's, unless another command has taken the run further since."""
    if not (job and (failure := job.failure())):
        return None
    return None if is_held(run.folder) or job.spoke_before(run.folder / names.SUMMARY) else failure


def _state(run: Run, job: Job | None, failure: str | None) -> str:
    if job and job.is_alive:
        return "stopping" if job.is_stopping else "running" if run.metrics else "starting"
    if failure:
        return State.FAILED
    if run.state in (State.UNFINISHED, State.NOT_STARTED) and is_held(run.folder):
        return "running"
    return run.state


def _rows_shown(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int))


def learning_curves(run: Run) -> list[Message]:
    """Of each body's latest policy, the highest first."""
    curves = []
    for body, points in run.learning.items():
        latest = points[np.flatnonzero(np.isnan(points[:, 0])).max(initial=-1) + 1 :]
        x, y = latest[_rows_shown(len(latest))].T
        curves.append({"body": body, "x": x, "y": y})
    return sorted(curves, key=lambda curve: -np.max(curve["y"]))[:_MOST_POLICIES]


class Runs:
    """Reads a run again only when its files have changed."""

    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        self._workspace, self._jobs = workspace, jobs
        self._read: dict[str, tuple[str, Run]] = {}

    def _stamped(self, name: str) -> tuple[str, Run]:
        folder = self._workspace.path(name)
        now = stamp(*(folder / file for file in _WATCHED))
        if name in self._read and self._read[name][0] == now:
            return self._read[name]
        try:
            if name in self._jobs.all() and not (folder / names.CONFIG).exists():
                run = Run(folder, name, State.NOT_STARTED)
            else:
                run = read_run(self._workspace.run(name), name)
        except (InputError, OSError) as error:
            return now, Run(folder, name, problems=[str(error)])
        self._read[name] = now, run
        return now, run

    def get(self, name: str) -> Run:
        return self._stamped(name)[1]

    def _standing(self, name: str, job: Job | None) -> Message:
        was_alive = job and job.is_alive  # asked first, so that an ended job's files are all there
        version, run = self._stamped(name)
        state = _state(run, job, failure := _failure(run, job))
        if was_alive and job and not job.is_alive:
            return self._standing(name, job)
        problems = [*run.problems, failure] if failure else run.problems
        world = run.settings.get("world", "null")
        return {
            "name": name,
            "version": version,
            "state": state,
            "task": run.task or run.settings.get("task.file", ""),
            "world": "" if world == "null" else Path(world).name,
            "scores": vars(run.scores),
            "problems": [self._workspace.relative(problem) for problem in problems],
            "command": job and command_text(job.words),
            "canStop": bool(job and job.is_alive),
        }

    def standings(self) -> list[Message]:
        """This studio's own come first, the latest at the top."""
        jobs = self._jobs.all()
        listed = dict.fromkeys([*reversed(jobs), *self._workspace.runs()])
        return [self._standing(name, jobs.get(name)) for name in listed]

    def curves(self, listed: list[str], metric: str, against: str) -> Message:
        """Also the metrics that there are, and the settings in which the runs differ."""
        runs, cost = [self.get(name) for name in listed], cost_column(against)
        numeric = [{k: v for k, v in run.metrics.items() if v.dtype == float} for run in runs]
        curves = []
        for columns in numeric:
            x, y = (columns.get(key, np.zeros(0)) for key in (cost, metric))
            rows = _rows_shown(min(len(x), len(y)))
            curves.append({"x": x[rows] / (60 if cost == "seconds" else 1), "y": y[rows]})
        differing = differing_conditions(runs)
        return {
            "curves": curves,
            "metrics": list(dict.fromkeys(key for columns in numeric for key in columns)),
            "differences": [
                {"key": key, "values": [run.settings.get(key, "") for run in runs]}
                for key in ["seed", *differing]
            ],
        }

    def elites(self, name: str) -> Message:
        """The MAP-Elites map and the Pareto front, each None if the run has none."""
        run, path = self.get(name), self._workspace.run(name) / names.FRONT
        front = read_front(path) if path.exists() else None
        archive = run.archive and vars(run.archive) | {
            "mapped": [descriptor._asdict() for descriptor in run.archive.mapped]
        }
        return {"map": archive, "front": front and front._asdict()}
