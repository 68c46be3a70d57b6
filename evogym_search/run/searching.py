"""Starting a search in its folder, or continuing it, up to its results."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import evogym_physics as ep
from evogym_search.config import BUDGETS, Config, Distributed, parse_config, parse_schema, trust
from evogym_search.experiment.assembly import Experiment, build_experiment
from evogym_search.experiment.founders import founders_text
from evogym_search.files import names
from evogym_search.files.champion import Champion, load_champion
from evogym_search.files.folder import claim, has_results, held, load_settings, save_settings
from evogym_search.files.inputs import Inputs, save_inputs, saved_inputs
from evogym_search.files.logs import write_tables
from evogym_search.files.losses import has_whole_results
from evogym_search.files.sources import save_founders
from evogym_search.files.summary import is_finished, read_summary
from evogym_search.files.user_files import UserFiles
from evogym_search.run import hosts, identity, outputs
from evogym_search.run.budget import budget_met
from evogym_search.run.checkpoints import load_checkpoint, strategy_was_told
from evogym_search.run.final import confirmed
from evogym_search.run.loop import search
from evogym_search.run.signals import stop_requests
from evogym_search.run.state import SearchState
from evogym_search.user_code import errors_blamed_on


class Run(NamedTuple):
    folder: Path
    champion: Champion | None  # None if no episode succeeded
    summary: dict[str, Any]  # as in summary.json


class Caller(NamedTuple):
    say: Callable[[str], None] = lambda text: None
    must_stop: Callable[[], bool] = lambda: False  # asked after each generation
    is_requeued: bool = False  # after a time limit, if it has distributed.slurm

    def joined_by(self, settings: Distributed) -> "Caller":
        return self._replace(is_requeued=self.is_requeued and settings.slurm)


def _announcement(experiment: Experiment, state: SearchState, folder: Path) -> str:
    config, task = experiment.config, experiment.scorer.task
    backend, reason = experiment.scorer.backend
    parts = ", ".join(
        f"{g} {config.choices[g]}"
        for g in ("recipe", "strategy", "controller", "learner")
        if g in config.choices
    )
    budgets = [f"{key}={value}" for key in BUDGETS if (value := getattr(config, key)) is not None]
    placing = f" (spawn {list(task.spawn)}, item {task.item})" if config.world else ""
    devices = f" on {hosts.device_count()} devices" if hosts.device_count() > 1 else ""
    taken = {k: v for k, v in asdict(config.shortcuts).items() if k in ("patience", "last_steps")}
    shortcuts = "".join(f", shortcuts.{key}={value}" for key, value in taken.items() if value)
    doing = (
        f"Going on from generation {state.generations} in" if state.generations else "Writing to"
    )
    return (
        f"{task.id}{placing}: {parts}{shortcuts}, {config.population} robots a generation until"
        f" {' or '.join(budgets)}, on the {backend} backend ({reason})"
        f" in {config.precision} precision{devices}. {doing} {folder}"
    )


def _carry_on(experiment: Experiment, inputs: Inputs, folder: Path, caller: Caller) -> Run:
    config = experiment.config
    user_files = UserFiles(folder, config)
    state = load_checkpoint(folder, experiment)
    if state is None and has_results(folder):
        raise ep.InputError(
            f"{folder} has results but no checkpoints, and resuming would start it over."
            " Restore its checkpoints folder, or start a new run."
        )
    state, summary = state or SearchState(), read_summary(folder)
    state.leaders = confirmed(experiment.scorer, state.leaders)  # `resume` may add a target
    (folder / names.ERROR).unlink(missing_ok=True)
    is_current = is_finished(summary) and summary.get("generations") == state.generations
    if is_current and (reason := budget_met(config, state)):
        saved = load_settings(folder / names.CONFIG)
        is_same = all(saved.get(k) == asdict(config)[k] for k in ("champion", "pictures", "render"))
        if is_same and state.leaders and not has_whole_results(folder, config.pictures):
            caller.say(f"Some files in {folder} are cut or missing: restoring what can be.")
        elif is_same:
            met = f"{reason}={getattr(config, reason)}" if reason in BUDGETS else "all it can"
            caller.say(f"{folder} has met {met}: raise a budget to go on.")
            return Run(folder, load_champion(folder) if state.leaders else None, summary)

    (folder / names.SUMMARY).unlink(missing_ok=True)
    save_settings(folder / names.CONFIG, asdict(config))
    save_inputs(folder, inputs)
    caller.say(_announcement(experiment, state, folder))
    if strategy_was_told(experiment, state):
        write_tables(folder, experiment.strategy.tables())
    if experiment.founders:
        save_founders(folder, [founder._asdict() for founder in experiment.founders])
    if experiment.founders and not state.generations:
        caller.say(founders_text(experiment.founders))
    hosts.share_run(experiment.scorer, inputs)
    with stop_requests(caller.must_stop, caller.is_requeued) as must_stop:
        evaluate = user_files.updated_after(partial(hosts.evaluate, experiment.scorer))
        reason = search(experiment, state, folder, evaluate, must_stop)
        must_stop.note_saved()
        if experiment.race and not experiment.race.has_begun:
            caller.say("No robot has learned yet: the run ended before its race.")
        champion = outputs.write_robots(experiment, state, folder)
        outputs.write_pictures(experiment, champion, folder)
        summary = outputs.write_summary(experiment, state, reason, champion, folder)
    return Run(folder, champion, summary)


def _start(given: Config, caller: Caller) -> Run:
    config, inputs = identity.pinned(identity.with_its_first_defaults(given, names.CONFIG))
    with ep.use_precision(config.exact_precision), errors_blamed_on(config.code_sha256 or {}):
        experiment = build_experiment(config, inputs)
        with held(folder := claim(config.run_dir, experiment.scorer.task.id, names.CONFIG)):
            config.run_dir = str(folder)
            path = folder / names.CONFIG
            saved = asdict(parse_config(load_settings(path))) if path.exists() else {}
            if given.precision == "auto":
                experiment.scorer.settle_precision(config.population, saved.get("precision"))
            if saved:
                identity.check_same_run(saved, asdict(config), folder)
                if saved["started_with"]:  # it goes on as `resume` left it
                    experiment = build_experiment(identity.as_resume_left_it(saved, config), inputs)
            return _carry_on(experiment, inputs, folder, caller)


def _resume(folder: Path, changes: dict[str, Any], caller: Caller) -> Run:
    saved = identity.with_moved_code_found(load_settings(folder / names.CONFIG), folder)
    trust.announce_code(asdict(parse_config(saved)))
    config = identity.changed_config(saved, changes)
    blaming = errors_blamed_on(config.code_sha256 or {})
    with ep.use_precision(config.exact_precision), blaming, held(folder):
        inputs = saved_inputs(folder, config)
        return _carry_on(build_experiment(config, inputs), inputs, folder, caller)


def start(config: Config, caller: Caller) -> Run | None:
    """Starts a run, or continues the one with this very config in `run_dir`."""
    caller = caller.joined_by(config.distributed)
    return hosts.lead_or_follow(config.distributed, partial(_start, config, caller))


def resume(folder: Path, changes: dict[str, Any], caller: Caller) -> Run | None:
    joining = parse_schema(Distributed, changes.get("distributed", {}), prefix="distributed.")
    return hosts.lead_or_follow(
        joining, partial(_resume, folder, changes, caller.joined_by(joining))
    )
