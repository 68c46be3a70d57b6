"""One sitting of a run: starting or continuing it in its folder, and leaving its results."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax

import evogym_physics as ep
from evogym_search.composing import GROUPS
from evogym_search.config import (
    BUDGETS,
    CHANGEABLE,
    Config,
    Distributed,
    first_difference,
    parse_config,
    parse_schema,
)
from evogym_search.inputs import Inputs, read_inputs
from evogym_search.run import folder as run_folder
from evogym_search.run import hosts, results
from evogym_search.run.budget import budget_met
from evogym_search.run.champion import CHAMPION_FILE, Champion, load_champion
from evogym_search.run.checkpoints import load_checkpoint
from evogym_search.run.experiment import Experiment, build_experiment
from evogym_search.run.logs import METRICS_FILE
from evogym_search.run.loop import search
from evogym_search.run.signals import stop_requests
from evogym_search.run.state import SearchState
from evogym_search.user_code import errors_blamed_on, file_digest, with_absolute_files

GIF_FILE = "champion.gif"


class Run(NamedTuple):
    folder: Path
    champion: Champion | None  # None if no episode succeeded
    summary: dict[str, Any]  # as in summary.json


class Caller(NamedTuple):
    say: Callable[[str], None] = lambda text: None
    stop_file: Path | None = None  # the run stops if this appears


def pinned(config: Config) -> tuple[Config, Inputs]:
    """With its paths, its precision and the contents of its files fixed."""
    files: set[str] = set()
    config = parse_config(with_absolute_files(asdict(config), files))
    config.distributed = Distributed()
    for owner, key in (
        (config, "run_dir"),
        (config, "robot"),
        (config, "world"),
        (config, "start_from"),
        (config.cases, "bodies"),
    ):
        setattr(owner, key, (path := getattr(owner, key)) and str(Path(path).expanduser()))
    if config.task.file:
        config.task.file = str(Path(config.task.file).expanduser().resolve())
        files.add(config.task.file)
    config.code_sha256 = {path: file_digest(path) for path in sorted(files)} or None
    config.precision = ep.choose_precision(config.precision)
    inputs = read_inputs(config)
    config.inputs_sha256 = inputs.digest()
    return config, inputs


def check_same_run(saved: dict[str, Any], given: dict[str, Any], folder: Path) -> None:
    if key := first_difference(saved, given, ["run_dir"]):
        what = "other content in its files" if "sha256" in key else f"another {key}"
        raise ep.InputError(
            f"{folder} already holds a run, with {what}. Continue it with"
            f" `evogym-search resume {folder}`, or give another run_dir."
        )


def with_budgets_of(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Budgets among the changes replace all earlier ones."""
    budgets = {key: changes.get(key) for key in BUDGETS}
    return settings | budgets if set(changes) & set(BUDGETS) else settings


def changed_config(saved: dict[str, Any], changes: dict[str, Any]) -> Config:
    choices = {g: changes[g] for g in GROUPS if isinstance(changes.get(g), str)}
    changes = {key: value for key, value in changes.items() if key not in choices}
    config = parse_config(with_budgets_of(saved, changes), changes)
    config.choices = config.choices | choices
    if key := first_difference(saved, asdict(config), CHANGEABLE):
        raise ep.InputError(
            f"resume cannot change {key}. It can change {', '.join(CHANGEABLE)};"
            " for anything else, start a new run."
        )
    for path, digest in (config.code_sha256 or {}).items():
        if file_digest(path) != digest:
            raise ep.InputError(
                f"{path} has changed since the run began, so old and new scores could be mixed."
                " Undo the change, or give code_sha256=null to go on all the same."
            )
    return config


def _announcement(experiment: Experiment, state: SearchState, folder: Path) -> str:
    config, task = experiment.config, experiment.judge.task
    backend, reason = experiment.judge.backend
    parts = ", ".join(
        f"{g} {config.choices[g]}" for g in ("strategy", "controller") if g in config.choices
    )
    budgets = [f"{key}={value}" for key in BUDGETS if (value := getattr(config, key)) is not None]
    placing = f" (spawn {list(task.spawn)}, item {task.item})" if config.world else ""
    devices = f" on {jax.device_count()} devices" if jax.device_count() > 1 else ""
    doing = (
        f"Going on from generation {state.generations} in" if state.generations else "Writing to"
    )
    return (
        f"{task.id}{placing}: {parts}, {config.population} robots a generation until"
        f" {' or '.join(budgets)}, on the {backend} backend ({reason})"
        f" in {config.precision}{devices}. {doing} {folder}"
    )


def _draw_pictures(experiment: Experiment, champion: Champion | None, folder: Path) -> None:
    from evogym_search.report.plot import plot_fitness  # matplotlib is slow to import

    if (folder / METRICS_FILE).exists():
        with ep.storage.replacing(folder / "fitness.png") as stream:
            plot_fitness(folder / METRICS_FILE, experiment.judge.task.id, stream)
    if champion is not None:
        champion.render(folder / GIF_FILE, experiment.render)


def _sit(experiment: Experiment, inputs: Inputs, folder: Path, caller: Caller) -> Run:
    config = experiment.config
    state = load_checkpoint(folder, experiment)
    if state is None and (folder / CHAMPION_FILE).exists():
        raise ep.InputError(
            f"{folder} has results but no checkpoints, and resuming would start it over."
            " Restore its checkpoints folder, or start a new run."
        )
    state, summary = state or SearchState(), results.read_summary(folder)
    (folder / run_folder.ERROR_FILE).unlink(missing_ok=True)
    if (reason := budget_met(config, state)) and summary.get("generations") == state.generations:
        saved = run_folder.load_settings(folder / run_folder.CONFIG_FILE)
        if summary.get("stopped_by") in BUDGETS and saved["champion"] == asdict(config.champion):
            caller.say(f"{folder} has met {reason}={getattr(config, reason)}: raise it to go on.")
            return Run(folder, load_champion(folder) if state.leaders else None, summary)

    # The summary is written last, so a run that has one has all its results.
    (folder / results.SUMMARY_FILE).unlink(missing_ok=True)
    config.distributed = Distributed()
    run_folder.save_settings(folder / run_folder.CONFIG_FILE, asdict(config))
    if not (folder / run_folder.INPUTS_FILE).exists():
        run_folder.save_inputs(folder, inputs)
    caller.say(_announcement(experiment, state, folder))
    hosts.share_run(config, inputs)
    with stop_requests(caller.stop_file) as must_stop:
        reason = search(
            experiment, state, folder, partial(hosts.evaluate, experiment.judge), must_stop
        )
        champion = results.write_robots(experiment, state, folder)
        if config.pictures:
            _draw_pictures(experiment, champion, folder)
        else:
            (folder / GIF_FILE).unlink(missing_ok=True)  # it would show an earlier champion
        summary = results.write_summary(experiment, state, reason, champion, folder)
    return Run(folder, champion, summary)


def _as_leader(distributed: Distributed, work: Callable[[], Run]) -> Run | None:
    hosts.connect(distributed)
    if jax.process_index() > 0:
        return hosts.follow()  # type: ignore[func-returns-value]
    with hosts.leading():
        return work()


def start(config: Config, caller: Caller) -> Run | None:
    """Starts a run, or continues the one with this very config in `run_dir`.

    Processes other than 0 get None.
    """

    def work() -> Run:
        fixed, inputs = pinned(config)
        with ep.use_precision(fixed.precision), errors_blamed_on(fixed.code_sha256 or {}):
            experiment = build_experiment(fixed, inputs)
            folder = run_folder.claim(
                fixed.run_dir, experiment.judge.task.id, run_folder.CONFIG_FILE
            )
            with run_folder.held(folder):
                fixed.run_dir = str(folder)
                if (saved := folder / run_folder.CONFIG_FILE).exists():
                    check_same_run(run_folder.load_settings(saved), asdict(fixed), folder)
                return _sit(experiment, inputs, folder, caller)

    return _as_leader(config.distributed, work)


def saved_inputs(folder: Path, config: Config) -> Inputs:
    inputs = run_folder.load_inputs(folder)
    if inputs is None:  # it needs none, or was killed before it had made its copy
        inputs = read_inputs(config)
        if inputs.digest() != config.inputs_sha256:
            raise ep.InputError(
                f"{folder} lacks {run_folder.INPUTS_FILE}, and the files that it was made from have"
                " changed. Restore it, or start a new run."
            )
    return inputs


def resume(folder: Path, changes: dict[str, Any], caller: Caller) -> Run | None:
    def work() -> Run:
        config = changed_config(run_folder.load_settings(folder / run_folder.CONFIG_FILE), changes)
        with (
            ep.use_precision(config.precision),
            errors_blamed_on(config.code_sha256 or {}),
            run_folder.held(folder),
        ):
            inputs = saved_inputs(folder, config)
            return _sit(build_experiment(config, inputs), inputs, folder, caller)

    return _as_leader(
        parse_schema(Distributed, changes.get("distributed") or {}, prefix="distributed."), work
    )
