"""Finding run folders, and reading whatever is sound in each."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from evogym_physics import InputError
from evogym_physics.storage import read_start
from evogym_search.files import names
from evogym_search.files.elites import Archive, read_archive
from evogym_search.files.folder import is_held, missing_folder, run_folders
from evogym_search.files.learning import Curves, read_curves
from evogym_search.files.losses import lost_rows
from evogym_search.files.metrics import Metrics, read_metrics
from evogym_search.files.summary import INTERRUPTED
from evogym_search.files.sweep import read_record, unstarted_jobs
from evogym_search.report.scores import Scores, read_summary, scores_so_far
from evogym_search.report.settings import Settings, read_settings
from evogym_search.text import shortened

_Content = TypeVar("_Content")


class State(StrEnum):
    FINISHED = "finished"  # it met a budget
    INTERRUPTED = "interrupted"
    UNFINISHED = "unfinished"  # killed, or still going
    FAILED = "failed"
    NOT_STARTED = "not started"
    UNREADABLE = "unreadable"


@dataclass(eq=False)
class Run:
    folder: Path
    name: str
    state: State = State.UNREADABLE
    settings: Settings = field(default_factory=dict)  # empty if they cannot be read
    metrics: Metrics = field(default_factory=dict)
    scores: Scores = field(default_factory=Scores)
    has_current_summary: bool = False  # and so the champion's files are current too
    archive: Archive | None = None
    learning: Curves = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def seed(self) -> str:
        return self.settings.get("seed", "")

    @property
    def task(self) -> str:
        return self.settings.get("task.id", "")

    @property
    def title(self) -> str:
        return f"run {self.name}" if self.name.isdecimal() else self.name

    @property
    def rank(self) -> float:
        """Sorts the fittest run first."""
        return -self.scores.fitness if math.isfinite(self.scores.fitness) else math.inf

    def read(self, name: str, reader: Callable[[Path], _Content]) -> _Content | None:
        """None if the file is absent or damaged. Damage and lost rows are noted as problems."""
        path = self.folder / name
        try:
            content = reader(path) if os.path.lexists(path) else None
            problem = lost_rows(path)
        except (InputError, OverflowError) as error:
            content, problem = None, str(error)
        if problem:
            self.problems.append(problem.replace(f"{self.folder}{os.sep}", ""))
        return content


def _read_failure(path: Path) -> str:
    text = read_start(path, 2**20).decode(errors="replace").strip()
    return shortened(text, 2000) or f"{path.name} is empty."


def read_run(folder: Path, name: str) -> Run:
    run = Run(folder, name)
    failure = run.read(names.ERROR, _read_failure)
    if failure:
        run.state = State.FAILED
        run.problems.append(failure)
    run.settings = run.read(names.CONFIG, read_settings) or {}
    if not run.settings:
        run.problems = run.problems or [
            "config.yaml is missing or out of reach. Restore it, or check the permissions."
        ]
        return run

    summary = run.read(names.SUMMARY, read_summary)
    whole_rows = summary.generations if summary else 0
    run.metrics = run.read(names.METRICS, lambda path: read_metrics(path, whole_rows)) or {}
    run.archive = run.read(names.ELITES, read_archive)
    run.learning = run.read(names.LEARNING, read_curves) or {}
    run.scores = scores_so_far(run.metrics)
    if summary and not run.scores.generations > summary.generations:
        run.scores, run.has_current_summary = summary, True
    has_stopped_once = (folder / names.CHAMPION).exists()
    if has_stopped_once and not ((folder / names.SUMMARY).exists() or failure or is_held(folder)):
        run.problems.append(f"{names.SUMMARY} is missing. Resume the run to write it again.")

    if run.has_current_summary and run.scores.stopped_by != INTERRUPTED:
        run.state = State.FINISHED
    elif failure:
        run.state = State.FAILED
    elif run.has_current_summary:
        run.state = State.INTERRUPTED
    elif run.metrics:
        run.state = State.UNFINISHED
    elif not run.problems:
        run.state = State.NOT_STARTED
    return run


def _missing_jobs(sweep: Path, found: Sequence[Path], root: str) -> list[Run]:
    """Those that have left no file, or else the sweep's record, if it cannot tell."""
    record = sweep / names.SWEEP
    try:
        count = read_record(sweep)["jobs"]
    except (InputError, OSError) as error:
        problem = str(error).replace(f"{sweep}{os.sep}", "")
        return [Run(record, record.relative_to(root).as_posix(), problems=[problem])]
    jobs = unstarted_jobs(sweep, count, [run for run in found if run.is_relative_to(sweep)])
    return [Run(job, job.relative_to(root).as_posix(), State.NOT_STARTED) for job in jobs]


def load_runs(sources: Sequence[Path]) -> list[Run]:
    """Every run in or below these folders, once, named by its path from what they all share."""
    folders: dict[Path, Path] = {}
    sweeps: dict[Path, tuple[Path, list[Path]]] = {}
    for source in sources:
        if not source.exists():
            raise InputError(missing_folder(source))
        if not source.is_dir():
            raise InputError(f"{source} is not a folder. Name the folder of a run or of a sweep.")
        found = list(run_folders(top := Path(os.path.normpath(source.absolute()))))
        if not found:
            raise InputError(
                f"there is no run in or below {source}. Name a folder that holds a config.yaml,"
                " or a folder of such folders."
            )
        for folder in found:
            folders.setdefault(folder.resolve(), folder)
        for above in dict.fromkeys(above for folder in found for above in folder.parents):
            if above.is_relative_to(top) and os.path.lexists(above / names.SWEEP):
                sweeps.setdefault(above.resolve(), (above, found))
    parents = [folder.parent for folder in folders.values()]
    root = os.path.commonpath(parents + [sweep for sweep, _ in sweeps.values()])
    runs = [read_run(folder, folder.relative_to(root).as_posix()) for folder in folders.values()]
    if all(run.state is State.UNREADABLE for run in runs):
        raise InputError(f"no run can be read. In {runs[0].folder}: {runs[0].problems[0]}")
    return runs + [job for sweep in sweeps.values() for job in _missing_jobs(*sweep, root)]
