"""Runs sorted into tasks, and within a task into groups that differ only by seed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evogym_search.report.runs import Run, State
from evogym_search.report.settings import NULL, Settings
from evogym_search.text import natural_order

_BOOKKEEPING = (
    *("format_version", "seed", "run_dir", "checkpoint_seconds", "log_individuals", "tensorboard"),
    *("render", "distributed", "code_sha256", "inputs_sha256", "started_with", "pictures"),
    *("keep_controllers", "jit_breeding", "population_per_gpu"),
    *("choices.task", "choices.render", "choices.distributed", "choices.hydra"),
)
# Scores on another terrain, or for another reward, do not compare.
_TASK = ("task", "world", "reward", "item")
_CHOICE = "choices."


@dataclass(frozen=True)
class Group:
    varied: Settings  # what tells it from the other groups
    runs: list[Run]

    @property
    def label(self) -> str:
        return _assignments(self.varied) or "all runs"

    @property
    def finished(self) -> list[Run]:
        return [run for run in self.runs if run.state is State.FINISHED]

    @property
    def one_for_each_seed(self) -> list[Run]:
        """A repeated seed is no new evidence. Its finished run counts, or else its first."""
        chosen = {run.seed: run for run in reversed([*self.finished, *self.runs])}
        return [run for run in self.runs if chosen[run.seed] is run]


@dataclass(frozen=True)
class Comparison:
    """The groups of one task."""

    task: str
    groups: list[Group]

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]


def _assignments(settings: Settings) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def _is_under(key: str, names: Iterable[str]) -> bool:
    return any(key == name or key.startswith((f"{name}.", f"{name}/")) for name in names)


def conditions(run: Run) -> Settings:
    """The settings that can change a result within a task."""
    ignored = _BOOKKEEPING + _TASK
    return {key: value for key, value in run.settings.items() if not _is_under(key, ignored)}


def _differing(settings: Sequence[Settings]) -> list[str]:
    keys = dict.fromkeys(key for each in settings for key in each)
    return [key for key in keys if len({each.get(key, NULL) for each in settings}) > 1]


def differing_conditions(runs: Sequence[Run]) -> list[str]:
    return _differing([conditions(run) for run in runs])


def _by_task(runs: Sequence[Run]) -> dict[str, list[Run]]:
    by_id: dict[str, dict[Run, Settings]] = defaultdict(dict)
    for run in runs:
        task = {
            key: value
            for key, value in run.settings.items()
            if _is_under(key, _TASK) and key not in _BOOKKEEPING and value != NULL
        }
        by_id[task.get("task.id") or task.get("task.file", "")][run] = task
    tasks = defaultdict(list)
    for task_id, members in by_id.items():
        differing = _differing(list(members.values()))
        for run, task in members.items():
            shown = {k: v for k, v in sorted(task.items()) if k in differing or k in _TASK}
            tasks[f"{task_id} ({_assignments(shown)})" if shown else task_id].append(run)
    return tasks


def _causes(key: str, settings: Settings, presets: Sequence[str]) -> tuple[str, ...]:
    """The choices from which this setting's value may simply follow."""
    if key.startswith(_CHOICE):
        return ()
    section = key.partition(".")[0]
    causes = [*presets, _CHOICE + section, f"{section}._target_"]
    return tuple(settings.get(cause, NULL) for cause in causes if cause != key)


def _varied(tasks: Iterable[list[Run]]) -> dict[Run, Settings]:
    """Of each run, the settings that vary in some task among runs with the same causes for them.

    A group is thus named alike in every task, and what follows from the task is never named.
    """
    by_task = [{run: conditions(run) for run in runs} for runs in tasks]
    everyone = {run: settings for task in by_task for run, settings in task.items()}
    keys = sorted({key for settings in everyone.values() for key in settings})
    keys.sort(key=lambda key: not key.startswith(_CHOICE))
    # A choice with no section of its own, such as a protocol, may set any key.
    sections = {key.partition(".")[0] for key in keys}
    presets = [k for k in keys if k.startswith(_CHOICE) and k[len(_CHOICE) :] not in sections]

    varied: dict[Run, Settings] = {run: {} for run in everyone}
    for key in keys:
        causes = {run: _causes(key, settings, presets) for run, settings in everyone.items()}
        values = defaultdict(set)
        for index, task in enumerate(by_task):
            for run, settings in task.items():
                values[index, causes[run]].add(settings.get(key, NULL))
        varies_under = {cause for (_, cause), found in values.items() if len(found) > 1}
        name = key if key.removeprefix(_CHOICE) in keys else key.removeprefix(_CHOICE)
        for run, settings in everyone.items():
            if causes[run] in varies_under:
                varied[run][name] = settings.get(key, NULL)
    return varied


def compare(runs: Sequence[Run]) -> list[Comparison]:
    """Leaves out the runs whose settings cannot be read."""
    tasks = _by_task([run for run in runs if run.settings])
    varied = _varied(tasks.values())
    comparisons = []
    for task in sorted(tasks, key=natural_order):
        members = defaultdict(list)
        for run in sorted(tasks[task], key=lambda run: natural_order(run.seed)):
            members[tuple(varied[run].items())].append(run)
        groups = [Group(dict(settings), runs) for settings, runs in members.items()]
        groups.sort(key=lambda group: natural_order(group.label))
        comparisons.append(Comparison(task, groups))
    return comparisons
