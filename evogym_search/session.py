"""One sitting of a run: starting or continuing it in its folder, and leaving its results."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax

import evogym_physics as ep
from evogym_search.champion import CHAMPION_FILE, Champion, load_champion
from evogym_search.config import (
    BUDGETS,
    Config,
    Distributed,
    parse_config,
    parse_schema,
)
from evogym_search.inputs import Inputs, read_inputs
from evogym_search.run import folder as run_folder
from evogym_search.run import hosts, identity, results
from evogym_search.run.budget import budget_met
from evogym_search.run.checkpoints import load_checkpoint
from evogym_search.run.experiment import Experiment, build_experiment
from evogym_search.run.logs import METRICS_FILE
from evogym_search.run.loop import search
from evogym_search.run.signals import stop_requests
from evogym_search.run.state import SearchState
from evogym_search.user_code import (
    errors_blamed_on,
)

GIF_FILE = "champion.gif"


class Run(NamedTuple):
    folder: Path
    champion: Champion | None  # None if no episode succeeded
    summary: dict[str, Any]  # as in summary.json


@dataclass
class _Joining:
    distributed: Distributed = field(default_factory=Distributed)


class Caller(NamedTuple):
    say: Callable[[str], None] = lambda text: None
    must_stop: Callable[[], bool] = lambda: False  # asked after each generation


def _announcement(experiment: Experiment, state: SearchState, folder: Path) -> str:
    config, task = experiment.config, experiment.judge.task
    backend, reason = experiment.judge.backend
    parts = ", ".join(
        f"{g} {config.choices[g]}"
        for g in ("recipe", "strategy", "controller")
        if g in config.choices
    )
    budgets = [f"{key}={value}" for key in BUDGETS if (value := getattr(config, key)) is not None]
    placing = f" (spawn {list(task.spawn)}, item {task.item})" if config.world else ""
    devices = f" on {jax.device_count()} devices" if jax.device_count() > 1 else ""
    taken = {k: v for k, v in asdict(config.shortcuts).items() if k in ("patience", "last_steps")}
    shortcuts = "".join(f", shortcuts.{key}={value}" for key, value in taken.items() if value)
    doing = (
        f"Going on from generation {state.generations} in" if state.generations else "Writing to"
    )
    return (
        f"{task.id}{placing}: {parts}{shortcuts}, {config.population} robots a generation until"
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


def _has_results(folder: Path) -> bool:
    """The first checkpoint comes before the second row of metrics."""
    metrics = folder / METRICS_FILE
    return (folder / CHAMPION_FILE).exists() or (
        metrics.exists() and metrics.read_bytes().count(b"\n") > 2
    )


def _sit(experiment: Experiment, inputs: Inputs, folder: Path, caller: Caller) -> Run:
    config = experiment.config
    state = load_checkpoint(folder, experiment)
    if state is None and _has_results(folder):
        raise ep.InputError(
            f"{folder} has results but no checkpoints, and resuming would start it over."
            " Restore its checkpoints folder, or start a new run."
        )
    state, summary = state or SearchState(), results.read_summary(folder)
    (folder / run_folder.ERROR_FILE).unlink(missing_ok=True)
    is_current = results.is_finished(summary) and summary.get("generations") == state.generations
    if is_current and (reason := budget_met(config, state)):
        saved = run_folder.load_settings(folder / run_folder.CONFIG_FILE)
        if all(saved.get(key) == asdict(config)[key] for key in ("champion", "pictures", "render")):
            met = f"{reason}={getattr(config, reason)}" if reason in BUDGETS else "all it can"
            caller.say(f"{folder} has met {met}: raise a budget to go on.")
            return Run(folder, load_champion(folder) if state.leaders else None, summary)

    # The summary is written last, so a run that has one has all its results.
    (folder / results.SUMMARY_FILE).unlink(missing_ok=True)
    run_folder.save_settings(folder / run_folder.CONFIG_FILE, asdict(config))
    if not (folder / run_folder.INPUTS_FILE).exists():
        run_folder.save_inputs(folder, inputs)
    caller.say(_announcement(experiment, state, folder))
    hosts.share_run(experiment.judge, inputs)
    with stop_requests(caller.must_stop) as must_stop:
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
        fixed, inputs = identity.pinned(config)
        with ep.use_precision(fixed.precision), errors_blamed_on(fixed.code_sha256 or {}):
            experiment = build_experiment(fixed, inputs)
            folder = run_folder.claim(
                fixed.run_dir, experiment.judge.task.id, run_folder.CONFIG_FILE
            )
            with run_folder.held(folder):
                fixed.run_dir = str(folder)
                if (path := folder / run_folder.CONFIG_FILE).exists():
                    saved = parse_config(run_folder.load_settings(path))
                    identity.check_same_run(asdict(saved), asdict(fixed), folder)
                    if saved.started_with:  # it goes on as `resume` left it
                        found = identity.with_moved_code_found(asdict(saved), folder)
                        experiment = build_experiment(parse_config(found), inputs)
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
        saved = run_folder.load_settings(folder / run_folder.CONFIG_FILE)
        config = identity.changed_config(identity.with_moved_code_found(saved, folder), changes)
        with (
            ep.use_precision(config.precision),
            errors_blamed_on(config.code_sha256 or {}),
            run_folder.held(folder),
        ):
            inputs = saved_inputs(folder, config)
            return _sit(build_experiment(config, inputs), inputs, folder, caller)

    joining = {key: value for key, value in changes.items() if key == "distributed"}
    return _as_leader(parse_schema(_Joining, joining).distributed, work)
