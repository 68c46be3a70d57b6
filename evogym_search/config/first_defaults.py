"""Commands that were written for the tasks' first recipes still get them.

`controller.stage_steps=10` means nothing to a policy, and `polish` cannot follow PPO. For such a
command the files in first_tasks/task stand in for those in configs/task.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.plugins import Plugins
from hydra.plugins.search_path_plugin import SearchPathPlugin

import evogym_physics as ep

_FOLDER = Path(__file__).with_name("first_tasks")
_LATER_RECIPES = {"steady", "gesture", "explore", "learn", "fling"}
_PARTS = "body", "controller", "strategy"
# A `valid` rule may need passive voxels, and the last two ask for the exact start.
_OF_THE_METHOD = {*_PARTS, "valid", "protocol", "cases.noise"}
# Training would refuse these, or ignore them, or never begin.
_FOR_EVOLUTION_ALONE = "polish", "fitness", "cases", "target_reward", "max_bodies"

_is_wanted = ContextVar("first_defaults", default=False)


class _FirstTasks(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if _is_wanted.get():
            search_path.prepend("first tasks", f"file://{_FOLDER}", SearchPathQuery("main"))


@contextmanager
def first_defaults(is_wanted: bool) -> Iterator[None]:
    """For a Hydra that starts within it. A sweep's jobs take its search path with them."""
    Plugins.instance().register(_FirstTasks)
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def _options(value: Any) -> list[str]:
    """Of a sweep, or the one that it is."""
    return [option.strip(" '\"") for option in re.split(r"[,()\[\]]", str(value))]


def dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The top level, with the keys of each group in place of the group."""
    groups = {name: value for name, value in settings.items() if isinstance(value, dict)}
    inner = {f"{name}.{key}": v for name, group in groups.items() for key, v in group.items()}
    return {name: value for name, value in settings.items() if name not in groups} | inner


def needs_first_defaults(
    command: Mapping[str, Any], todays: Callable[[str], Mapping[str, Any]], saved_recipe: str | None
) -> bool:
    """`command` has values by dotted key, and `todays` gives a task's settings.

    `saved_recipe` is that of a run that the command goes on with, or starts from.
    """
    groups = {key.partition(".")[0] for key in command}
    if "recipe" in command:
        return _LATER_RECIPES.isdisjoint(_options(command["recipe"]))
    if groups & {"learner", "race"} or str(command.get("controller")).endswith("_policy"):
        return False
    if command.keys() & _OF_THE_METHOD or command.get("experiment", "benchmark") != "benchmark":
        return True
    if saved_recipe and saved_recipe not in _LATER_RECIPES:
        return True
    keys = {".".join(key.split(".")[:2]) for key in command if key.partition(".")[0] in _PARTS}
    if any(key.endswith("._target_") for key in keys):
        return True
    if not (keys or groups.intersection(_FOR_EVOLUTION_ALONE)):
        return False
    return any(
        (settings.get("learner") and groups.intersection(_FOR_EVOLUTION_ALONE))
        or keys - dotted(settings).keys()
        for settings in map(todays, _tasks(command))
    )


def _tasks(command: Mapping[str, Any]) -> Iterable[str]:
    value = command.get("task", "")
    return [task for task in ep.TASK_IDS if task in _options(value) or "glob(" in str(value)]
