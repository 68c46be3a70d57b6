"""Sweeps. Resuming one launches its command again, and each job continues in its own folder."""

import json
import math
import os
import shlex
import sys
import traceback
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser

import evogym_physics as ep
from evogym_search import session
from evogym_search.cli import exits, outcome
from evogym_search.cli.hydra_app import for_each_config
from evogym_search.cli.process import keep_compilations
from evogym_search.composing import compose, quoted
from evogym_search.config import BUDGETS, CHANGEABLE, parse_config
from evogym_search.run import folder as run_folder
from evogym_search.run.results import read_summary
from evogym_search.run.signals import on_stop_signals
from evogym_search.text import natural_order

SWEEP_VERSION = 1
SWEEP_FILE = "sweep.json"
_STOP_FILE = ".stop"


def _jobs_at_once(hydra: Any, cores: int) -> int:
    """On this machine. Slurm gives each job its own cores."""
    launcher = hydra.launcher
    if not launcher._target_.endswith(("JoblibLauncher", "LocalLauncher")):
        return 1
    limit = launcher.get("n_jobs", math.inf)
    return min(_count_jobs(hydra), max(1, cores + 1 + limit) if limit < 0 else limit)


def _count_jobs(hydra: Any) -> int:
    """From the sweep's own record. A glob counts as many."""
    record = yaml.safe_load(Path(hydra.sweep.dir, "multirun.yaml").read_bytes())["hydra"]
    preset = [f"{key}={value}" for key, value in (record["sweeper"].get("params") or {}).items()]
    parsed = OverridesParser.create().parse_overrides(preset + record["overrides"]["task"])
    counts = {}
    for override in parsed:
        try:
            is_sweep = override.is_sweep_override()
            counts[override.key_or_group] = len(list(override.sweep_iterator())) if is_sweep else 1
        except Exception:
            counts[override.key_or_group] = 1000
    return math.prod(counts.values())


@dataclass(frozen=True)
class Job:
    """What a launcher runs. A failure goes to error.txt, and leaves the other jobs alone."""

    changes: dict[str, Any]
    is_resumed: bool

    def __call__(self, settings: dict[str, Any]) -> None:
        hydra, folder = HydraConfig.get(), Path(settings["run_dir"])
        # Leaving the terminal that submitted to Slurm must not stop the jobs.
        is_local = not hydra.launcher._target_.endswith("SlurmLauncher")
        stop_file = Path(hydra.sweep.dir, _STOP_FILE) if is_local else None
        if stop_file and stop_file.exists():
            return
        keep_compilations()
        cores = ep.thread_count()
        if (at_once := _jobs_at_once(hydra, cores)) > 1:
            os.environ.setdefault("EVOGYM_THREADS", str(max(1, cores // at_once)))
        try:
            outcome.tell_outcome(
                self._run(settings, folder, session.Caller(outcome.say, stop_file))
            )
        except Exception as error:
            is_plain = isinstance(error, ep.InputError | OSError)
            text = exits.explained(error) if is_plain else traceback.format_exc()  # type: ignore[arg-type]
            print(f"evogym-search: {folder}: {text}", file=sys.stderr, flush=True)
            if not isinstance(error, run_folder.FolderInUseError):
                with suppress(OSError):
                    (folder / run_folder.ERROR_FILE).write_text(text, "utf-8", errors="replace")

    def _run(self, settings: dict[str, Any], folder: Path, caller: session.Caller) -> Any:
        if self.is_resumed and (folder / run_folder.CONFIG_FILE).exists():
            return session.resume(folder, self.changes, caller)
        return session.start(
            parse_config(session.with_budgets_of(settings, self.changes), self.changes), caller
        )


def _tally(folder: Path, was_stopped: bool) -> int:
    jobs = [path for path in folder.iterdir() if path.is_dir() and path.name[0] != "."]
    problems, has_failures = [], False
    for job in sorted(jobs, key=lambda path: natural_order(path.name)):
        summary = read_summary(job)
        if (error := job / run_folder.ERROR_FILE).exists():
            last_line = error.read_text("utf-8", errors="replace").strip().rpartition("\n")[2]
            problems.append(f"  {job.name} failed: {last_line}")
            has_failures = True
        elif summary.get("stopped_by") not in BUDGETS:
            problems.append(f"  {job.name} is unfinished")
        elif summary["champion"] is None:
            problems.append(f"  {job.name} has no champion")
    name = shlex.quote(str(folder))
    print(f"\n{len(jobs) - len(problems)} of {len(jobs)} jobs finished.", *problems, sep="\n")
    if problems or was_stopped:
        print(f"Go on:   evogym-search resume {name}")
    print(f"Report:  evogym-search report {name}")
    return exits.INTERRUPTED if was_stopped and not has_failures else exits.FAILED * bool(problems)


def _launch(folder: Path, record: dict[str, Any], is_resumed: bool) -> int:
    home, stop_file = folder.resolve(), folder.resolve() / _STOP_FILE

    def stop(number: int) -> None:
        stop_file.touch()
        print("Stopping the jobs on this machine. Ctrl-C again leaves at once.", file=sys.stderr)

    stop_file.unlink(missing_ok=True)
    with ep.storage.replacing(home / SWEEP_FILE) as stream:
        stream.write(json.dumps(record, indent=2).encode() + b"\n")
    started_in = record["folder"] if Path(record["folder"]).is_dir() else Path.cwd()
    arguments = [*record["arguments"], f"hydra.sweep.dir={quoted(str(home))}"]
    with chdir(started_in), on_stop_signals(stop):
        try:
            for_each_config(arguments, Job(record["changes"], is_resumed))
        except ep.InputError:
            raise
        except Exception as error:  # the launcher lost a job, as when the system killed it
            cause = str(error).strip().partition("\n")[0]
            print(f"evogym-search: {type(error).__name__}: {cause}", file=sys.stderr)
            return _tally(folder, stop_file.exists()) or exits.FAILED
    return _tally(folder, stop_file.exists())


def _read_record(folder: Path) -> dict[str, Any]:
    path = folder / SWEEP_FILE
    try:
        record = json.loads(path.read_bytes())
        ep.storage.check_version(path, record["format_version"], SWEEP_VERSION, "Restore it.")
        kinds = {"arguments": list, "folder": str, "changes": dict}
        if all(isinstance(record[key], kind) for key, kind in kinds.items()):
            return record
    except ep.InputError:
        raise
    except (KeyError, TypeError, ValueError):
        pass
    raise ep.InputError(f"{path} is damaged. Restore it, or resume the runs one by one.")


def start(arguments: list[str]) -> int:
    is_folder = [word.startswith(("run_dir=", "hydra.sweep.dir=")) for word in arguments]
    named = [
        w.partition("=")[2].strip("'\"")
        for w, is_it in zip(arguments, is_folder, strict=True)
        if is_it
    ]
    run_dir = None if not named or named[-1] == "null" else Path(named[-1]).expanduser()
    if named and not named[-1]:
        raise ep.InputError("run_dir is empty. Give a path, or leave it out.")
    arguments = [word for word, is_it in zip(arguments, is_folder, strict=True) if not is_it]
    was_there = run_dir is not None and run_dir.exists()
    folder = run_folder.claim(run_dir, "sweep", SWEEP_FILE)
    record = {
        "format_version": SWEEP_VERSION,
        "arguments": arguments,
        "folder": str(Path.cwd()),
        "changes": {},
    }
    if (folder / SWEEP_FILE).exists() and _read_record(folder) != record:
        raise ep.InputError(
            f"{folder} already holds another sweep. Continue it with"
            f" `evogym-search resume {folder}`, or give another run_dir."
        )
    try:
        return _launch(folder, record, is_resumed=False)
    except (ep.InputError, SystemExit):
        names = {path.name for path in folder.iterdir()}
        if names <= {SWEEP_FILE, "multirun.yaml"}:  # no job began, so leave nothing behind
            for name in names:
                (folder / name).unlink()
            if not was_there:
                folder.rmdir()
        raise


def resume(folder: Path, words: list[str], changes: dict[str, Any]) -> int:
    """`words` are settings of Hydra's own, such as another launcher."""
    for key in changes:
        if key not in CHANGEABLE:
            raise ep.InputError(
                f"resume cannot change {key}. It can change {', '.join(CHANGEABLE)}."
            )
    record = _read_record(folder)
    if any(word.startswith("hydra/launcher=") for word in words):
        record["arguments"] = [w for w in record["arguments"] if "hydra.launcher." not in w]
    record["arguments"] += words
    record["changes"] = session.with_budgets_of(record["changes"], changes) | changes
    parse_config(compose([]), record["changes"])  # before a bad value is saved
    return _launch(folder, record, is_resumed=True)
