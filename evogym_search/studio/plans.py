"""From a drawing and a user's choices to a command line, and the files that it reads."""

import re
from itertools import count
from typing import NamedTuple

import evogym_physics as ep
from evogym_search.checks import check_choice, check_number, check_pair
from evogym_search.config import PATH_KEYS, Config, parse_config
from evogym_search.config.building import build_part
from evogym_search.config.simulator import physics_constants
from evogym_search.files import names
from evogym_search.studio import trust
from evogym_search.studio.drawing import Cell, Drawing
from evogym_search.studio.setting import Setting, composed, setting_of
from evogym_search.studio.wire import Message, field
from evogym_search.studio.workspace import Workspace
from evogym_search.studio.world_files import robot_npz, world_json
from evogym_search.text import shell_word

_NAME = re.compile(r"\w[\w .+-]{0,79}")
_SETTING = re.compile(r"\+?(\w[\w.]*)=[\w.,+\[\]-]+")
_OF_THE_DRAWING = *PATH_KEYS, "task", "spawn", "episode_steps", "reward", "item", "allow_slopes"
_OF_THE_FORM = ("body.grid",)
_OF_THE_MACHINE = "hydra", "distributed"


class Method(NamedTuple):
    label: str
    note: str
    words: tuple[str, ...]
    aims: tuple[str, ...] = ("controller", "body")


class Plan(NamedTuple):
    name: str  # of the run's folder
    words: list[str]
    files: dict[str, bytes]


METHODS = {
    "usual": Method(
        "The task's recipe",
        "What does best on this task: evolution, and on rough ground also learning.",
        (),
    ),
    "course": Method(
        "For obstacles",
        "Evolves a bounding gait, and then a way over each obstacle in turn.",
        ("recipe=course",),
    ),
    "learn": Method(
        "Learning (PPO)",
        "Evolves a gait, then learns to correct it by what it senses. Give it a few minutes.",
        ("recipe=learn",),
    ),
    "map": Method(
        "A map (MAP-Elites)",
        "Keeps the best robot of each kind of body. Explore shows the map.",
        ("recipe=plain", "strategy=map_elites"),
        ("body",),
    ),
}


def command_text(words: list[str]) -> str:
    return " ".join(["evogym-search", *map(shell_word, words)])


def _input_paths(name: str) -> tuple[str, str]:
    return f"{names.DRAWINGS}/{name}.json", f"{names.DRAWINGS}/{name}.npz"


def _run_name(workspace: Workspace, wish: str, stem: str) -> str:
    def is_free(name: str) -> bool:
        return not any(workspace.path(path).exists() for path in (name, *_input_paths(name)))

    if not wish:
        return next(filter(is_free, (f"{stem}-{number}" for number in count(1))))
    if not _NAME.fullmatch(wish) or wish in (names.DRAWINGS, "null"):
        raise ep.InputError(
            f"a run cannot be called {wish!r}. Use up to 80 letters, digits, spaces and . _ + -"
        )
    if not is_free(wish):
        raise ep.InputError(f"the name {wish} is taken. Give the run another.")
    return wish


def _further_words(text: str) -> dict[str, str]:
    """By key. They may choose among what is built in, but name no file and no code."""
    words = {}
    for word in text.split():
        if not (match := _SETTING.fullmatch(word)):
            raise ep.InputError(f"{word!r} is not a plain setting. Write it like population=128.")
        if {match[1], match[1].partition(".")[0]} & {
            *_OF_THE_DRAWING,
            *_OF_THE_FORM,
            *_OF_THE_MACHINE,
        }:
            raise ep.InputError(f"the studio sets {match[1]} itself. Leave it out.")
        words[match[1]] = word
    return words


def _place_words(setting: Setting, mirror: bool) -> list[str]:
    words = ["spawn=[{},{}]".format(*setting.spawn)] if setting.spawn else []
    words += [f"episode_steps={setting.steps}"] * bool(setting.steps)
    return words + ["allow_slopes=true"] * setting.has_slopes + ["cases.mirror=true"] * mirror


def _check_run(setting: Setting, config: Config, grid: Cell | None) -> None:
    """Its task, its physics and its bodies. The other parts are too slow to build here."""
    setting.build(config)
    physics_constants(config.physics)
    if grid is None:
        return
    try:
        build_part("body", config.body, grid=grid, robot=None)
    except ep.InputError as error:
        raise ep.InputError(
            "this method cannot evolve a body of {} rows and {} columns. Choose another, or use"
            " More settings: {}".format(*grid, error)
        ) from None


def plan_run(workspace: Workspace, drawing: Drawing, choices: Message) -> Plan:
    """It writes nothing."""
    aim, method = field(choices, "aim", str), field(choices, "method", str)
    check_choice("the aim", aim, ("controller", "body"))
    check_choice("the method", method, [key for key, m in METHODS.items() if aim in m.aims])
    minutes, seed = choices.get("minutes"), choices.get("seed")
    check_number("the time in minutes", minutes, 0.01, 10**6)
    check_number("the seed", seed, 0, 2**31 - 1, whole=True)
    grid = None
    if aim == "body":
        grid = check_pair("the grid", choices.get("grid"), "[rows,columns]", 1, ep.MAX_BODY_SIDE)
    setting, further = setting_of(drawing, grid), _further_words(field(choices, "more", str))

    words = [*METHODS[method].words, *_place_words(setting, drawing.mirror)]
    if grid and grid != ep.get_task(setting.task).grid:
        words.append("body.grid=[{},{}]".format(*grid))
    words += [f"max_minutes={minutes:g}", *[f"seed={seed}"] * bool(seed), "keep_controllers=best"]
    words = [word for word in words if word.partition("=")[0] not in further]
    words += further.values()
    settings = composed(f"task={setting.task}", *words)
    trust.refuse_code(settings, "Start such a run from the command line.")
    _check_run(setting, parse_config(settings), grid)

    name = _run_name(workspace, field(choices, "name", str).strip(), aim)
    files, (world_path, robot_path) = {}, _input_paths(name)
    if setting.robot:
        files[robot_path] = robot_npz(setting.robot)
        words.insert(0, f"robot={robot_path}")
    if setting.world:
        terrain = Drawing(objects=list(setting.world.objects.values()), spawn=setting.spawn)
        files[world_path] = world_json(terrain, with_robot=False)
        words.insert(0, f"world={world_path}")
    return Plan(name, [f"task={setting.task}", *words, f"run_dir={name}"], files)


def plan_resume(workspace: Workspace, name: str, minutes: float | None) -> list[str]:
    """`minutes` is a new budget, counted from the run's start."""
    run = workspace.run(name)
    words = ["resume", f"./{name}" if name.startswith("-") else name]
    remedy = f"If you trust it, run: {command_text(words)}"
    if (run / names.SWEEP).exists() or (run / names.TRAINING).exists():
        raise ep.InputError(f"{name} is not a single search. {remedy}")
    trust.refuse_code(trust.saved_settings(run), remedy)
    if minutes is not None:
        check_number("the time in minutes", minutes, 0, 10**9)
        words.append(f"max_minutes={round(minutes, 2)}")
    return words
