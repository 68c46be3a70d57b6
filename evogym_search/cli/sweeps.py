"""Sweeps. Resuming one launches its command again, and each job continues in its own folder."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import chdir, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import jax
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

import evogym_physics as ep
from evogym_search.cli import exits, outcome
from evogym_search.cli.hydra_app import Settings, for_each_config
from evogym_search.cli.process import keep_compilations, share_gpus
from evogym_search.cli.slurm import is_refused_requeue
from evogym_search.config import CHANGEABLE, Config, parse_config, trust
from evogym_search.config.composing import quoted
from evogym_search.evaluation import MAX_SINK_DEPTH
from evogym_search.files import names
from evogym_search.files.folder import FolderInUseError, claim, load_settings, run_folders
from evogym_search.files.summary import is_finished, read_summary
from evogym_search.files.sweep import (
    clear_false_start,
    job_folders,
    read_record,
    save_record,
    unstarted_jobs,
)
from evogym_search.run import searching
from evogym_search.run.identity import with_budgets_of
from evogym_search.run.signals import OutOfTime, on_stop_signals
from evogym_search.text import shell_word


def _jobs_at_once(launcher: Any, jobs: int, cores: int) -> int:
    """On this machine. Slurm gives each job its own cores."""
    if not launcher._target_.endswith(("JoblibLauncher", "LocalLauncher")):
        return 1
    limit = launcher.get("n_jobs", jobs)
    return min(jobs, max(1, cores + 1 + limit) if limit < 0 else limit)


def _config_of(settings: Settings, changes: Settings) -> Config:
    return parse_config(with_budgets_of(settings, changes), changes)


def _stop_test(hydra: Any) -> Callable[[], bool]:
    launcher, parent = hydra.launcher._target_, os.getppid()
    if launcher.endswith("SlurmLauncher"):  # its jobs outlive the terminal that submitted them
        return lambda: False
    is_worker, stop_file = launcher.endswith("JoblibLauncher"), Path(hydra.sweep.dir, names.STOP)
    return lambda: stop_file.exists() or (is_worker and os.getppid() != parent)


def _run_job(is_resumed: bool, settings: Settings) -> None:
    """What a launcher runs. A failure goes to error.txt, and leaves the other jobs alone."""
    hydra, folder = HydraConfig.get(), Path(settings["run_dir"])
    caller = searching.Caller(outcome.say, _stop_test(hydra))
    record = read_record(Path(hydra.sweep.dir))
    if caller.must_stop():
        return
    keep_compilations()
    cores = ep.thread_count()
    if (at_once := _jobs_at_once(hydra.launcher, record["jobs"], cores)) > 1:
        os.environ.setdefault("EVOGYM_THREADS", str(max(1, cores // at_once)))
    try:
        if is_resumed and (folder / names.CONFIG).exists():
            outcome.tell_outcome(searching.resume(folder, record["changes"], caller))
        else:
            config = _config_of(settings, record["changes"])
            # An older sweep's late jobs must be like its first.
            if config.precision == "auto" and not record.get("may_be_fast"):
                config.precision = "float64" if jax.default_backend() == "cpu" else "float32"
            if not record.get("has_later_defaults"):
                config.max_sink_depth = MAX_SINK_DEPTH
            outcome.tell_outcome(searching.start(config, caller))
    except OutOfTime:
        outcome.say(f"{folder} is saved, and unfinished.")
    except Exception as error:
        if is_refused_requeue(error):
            outcome.say(f"{folder} is unfinished. {error}")
            return
        is_plain = isinstance(error, ep.InputError | OSError)
        text = exits.explained(error) if is_plain else traceback.format_exc()  # type: ignore[arg-type]
        print(f"evogym-search: {folder}: {text}", file=sys.stderr, flush=True)
        if not isinstance(error, FolderInUseError):
            with suppress(OSError):
                (folder / names.ERROR).write_text(text, "utf-8", errors="replace")


def _tally(folder: Path, count: int, was_stopped: bool, has_lost_job: bool) -> int:
    jobs, failures, unfinished = job_folders(folder), [], []
    for job in jobs:
        summary = read_summary(job)
        if (error := job / names.ERROR).exists():
            last_line = error.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
            failures.append(f"  {job.name} failed: {last_line}")
        elif not is_finished(summary):
            unfinished.append(f"  {job.name} is unfinished")
        elif summary.get("champion") is None:
            failures.append(f"  {job.name} has no champion")
    finished, name = len(jobs) - len(failures + unfinished), shell_word(str(folder))
    unfinished += [f"  {job.name} has not started" for job in unstarted_jobs(folder, count, jobs)]
    print(f"\n{finished} of {count} jobs finished.", *failures, *unfinished, sep="\n")
    if any(folder.glob(f"*/{names.CONFIG}")):
        print(f"Go on:   evogym-search resume {name}\n" * (finished < count), end="")
        print(f"Report:  evogym-search report {name}")
    if finished >= count:
        return 0
    return exits.FAILED if (failures or has_lost_job) and not was_stopped else exits.INTERRUPTED


def _refuse_unasked_code(folder: Path, changes: Settings, jobs: list[Settings]) -> None:
    """The sweep may be someone else's, and starting it again runs no code on its word."""
    paths = (run / names.CONFIG for run in run_folders(folder))
    remedy = f"If you trust it, run `evogym-search resume {folder}`."
    for settings in changes, *(load_settings(path) for path in paths if path.exists()):
        trust.refuse_interpolation(settings, folder)
        trust.refuse_code(settings, remedy, command=jobs)


def _launch(folder: Path, record: dict[str, Any], is_trusted: bool) -> int:
    """Once `resume` has changed a sweep, its jobs go on from their own settings."""
    home, is_resumed = folder.resolve(), is_trusted or bool(record["changes"])
    stop_file = home / names.STOP
    planned: list[Config] = []
    has_lost_job = False

    def stop(number: int) -> None:
        stop_file.touch()
        print("Stopping the jobs on this machine. Ctrl-C again leaves at once.", file=sys.stderr)

    def plan(jobs: list[Settings]) -> None:
        """Only a sweep whose settings can be read is recorded and launched."""
        if is_resumed and not is_trusted:
            _refuse_unasked_code(home, record["changes"], jobs)
        planned.extend(_config_of(job, record["changes"]) for job in jobs)
        if is_trusted:
            trust.announce_code([asdict(config) for config in planned])
        save_record(home, record | {"jobs": len(planned)})

    share_gpus()
    stop_file.unlink(missing_ok=True)
    started_in = record["folder"] if Path(record["folder"]).is_dir() else Path.cwd()
    arguments = [*record["arguments"], f"hydra.sweep.dir={quoted(str(home))}"]
    with chdir(started_in), on_stop_signals(stop):
        try:
            for_each_config(
                arguments,
                partial(_run_job, is_resumed),
                before_launch=plan,
                expands_presets=bool(record.get("expands_presets")),
                has_first_defaults=not record.get("has_later_defaults"),
            )
        except Exception as error:  # the launcher lost a job, as when the system killed it
            if not planned or isinstance(error, ep.InputError):
                raise
            cause = str(error).strip().partition("\n")[0]
            print(f"evogym-search: {type(error).__name__}: {cause}", file=sys.stderr)
            has_lost_job = True
    return _tally(folder, len(planned), stop_file.exists(), has_lost_job) if planned else 0


def start(arguments: list[str]) -> int:
    naming = [word for word in arguments if word.startswith(("run_dir=", "hydra.sweep.dir="))]
    named = naming[-1].partition("=")[2].strip("'\"") if naming else "null"
    if not named or "${" in named:
        raise ep.InputError(f"run_dir is {named!r}. Give one plain path for the whole sweep.")
    run_dir = None if named == "null" else Path(named).expanduser()
    command = [word for word in arguments if word not in naming]
    was_there = run_dir and run_dir.exists()
    folder = claim(run_dir, "sweep", names.SWEEP)
    record: dict[str, Any] = {"command": command, "arguments": command, "changes": {}}
    # An older sweep lacks these, and keeps its jobs.
    record |= {"may_be_fast": True, "expands_presets": True, "has_later_defaults": True}
    if (folder / names.SWEEP).exists():
        if (saved := read_record(folder))["command"] == command:
            record = saved | {"arguments": command}
        elif not clear_false_start(folder):
            raise ep.InputError(
                f"{folder} already holds another sweep. Continue it with"
                f" `evogym-search resume {folder}`, or give another run_dir."
            )
    try:
        return _launch(folder, record | {"folder": str(Path.cwd())}, is_trusted=False)
    finally:
        if not (folder / names.SWEEP).exists() and clear_false_start(folder) and not was_there:
            folder.rmdir()


def resume(folder: Path, words: list[str], changes: Settings) -> int:
    """`words` are settings of Hydra's own, such as another launcher."""
    for key in changes:
        if key not in CHANGEABLE:
            raise ep.InputError(
                f"resume cannot change {key}. It can change {', '.join(CHANGEABLE)}."
            )
    record = read_record(folder)
    if any(word.startswith("hydra/launcher=") for word in words):
        record["arguments"] = [w for w in record["arguments"] if "hydra.launcher." not in w]
    record["arguments"] += words
    for_hydra = (word for word in record["arguments"] if word.lstrip("+").startswith("hydra"))
    trust.announce_code([word.partition("=")[2] for word in for_hydra])
    merged = OmegaConf.merge(with_budgets_of(record["changes"], changes), changes)
    return _launch(folder, record | {"changes": OmegaConf.to_container(merged)}, is_trusted=True)
