"""The schema of a run's configuration. configs/config.yaml has the defaults and their meaning."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import PurePath
from typing import Any, TypeVar

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import evogym_physics as ep
from evogym_search.checks import check_choice, check_number
from evogym_search.evaluation import FINISH_BONUS, MAX_SINK_DEPTH, REDUCERS

CONFIG_VERSION = 1
DEFAULT_MINUTES = 2.0
BUDGETS = ("generations", "max_minutes", "max_steps", "max_episodes", "max_bodies", "target_reward")
PACED_BUDGETS = BUDGETS[:4]  # those that every generation uses some of
PATH_KEYS = ("run_dir", "robot", "world", "start_from", "cases.bodies", "task.file")
# Any other key would change what a saved search means.
CHANGEABLE = (
    *BUDGETS,
    *("polish", "champion", "backend", "distributed", "code_sha256"),
    *("checkpoint_seconds", "log_individuals", "tensorboard", "pictures", "render"),
    "keep_controllers",
)
LATER_PHYSICS = {"spring_stiffness_scale": 1.0}  # as a run that lacks these keys had them

_Schema = TypeVar("_Schema")


@dataclass
class TaskChoice:
    id: str = MISSING
    file: str | None = None


@dataclass
class Founders:
    count: int | None = None
    pick: str = "best"


@dataclass
class Cases:
    starts: int = 1
    jitter: float | None = None
    noise: float = 0.0
    mirror: bool = False
    bodies: str | None = None
    source: str | None = None
    reducer: str = "mean"


@dataclass
class Shortcuts:
    patience: int | None = None
    least_gain: float = 0.1
    step_cost: float = 0.0
    last_steps: int | None = None
    share: float = 1.0
    gap_cost: float = 0.0


@dataclass
class ChampionChoice:
    finalists: int = MISSING
    starts: int = MISSING
    held_out: int = MISSING


@dataclass
class Polish:
    share: float = MISSING
    bodies: int = MISSING
    algorithm: str = MISSING
    std: float = MISSING


@dataclass
class RaceChoice:
    share: float = 0.0
    bodies: int = 8
    alone: float = 0.5


@dataclass
class Distributed:
    slurm: bool = False
    coordinator: str | None = None
    processes: int | None = None
    process: int | None = None


@dataclass
class Config:
    format_version: int = CONFIG_VERSION
    task: TaskChoice = field(default_factory=TaskChoice)
    seed: int = MISSING
    population: int = MISSING
    population_per_gpu: int | None = None
    patch_share: float = 0.0
    jit_breeding: bool = False  # as in a run that lacks the key
    generations: int | None = None
    max_minutes: float | None = None
    max_steps: int | None = None
    max_episodes: int | None = None
    max_bodies: int | None = None
    target_reward: float | None = None
    run_dir: str | None = None
    robot: str | None = None
    start_from: Any = None  # a path, or a list of them
    founders: Founders = field(default_factory=Founders)
    inherit_controllers: bool = True
    world: str | None = None
    spawn: list[int] | None = None
    episode_steps: int | None = None
    reward: str | None = None
    item: str | None = None
    allow_slopes: bool = MISSING
    guard: bool = MISSING
    max_sink_depth: float = MAX_SINK_DEPTH  # as in a run that lacks the key
    finish_bonus: float = FINISH_BONUS
    fitness: str | None = None
    valid: str | None = None
    cases: Cases = field(default_factory=Cases)
    shortcuts: Shortcuts = field(default_factory=Shortcuts)
    champion: ChampionChoice = field(default_factory=ChampionChoice)
    polish: Polish = field(default_factory=Polish)
    race: RaceChoice = field(default_factory=RaceChoice)
    backend: str = MISSING
    precision: str = MISSING
    distributed: Distributed = field(default_factory=Distributed)
    log_individuals: bool = MISSING
    keep_controllers: str = "last"
    tensorboard: bool = MISSING
    pictures: bool = MISSING
    checkpoint_seconds: float = MISSING
    body: dict[str, Any] = MISSING
    controller: dict[str, Any] = MISSING
    strategy: dict[str, Any] = MISSING
    learner: dict[str, Any] | None = None
    physics: dict[str, Any] = MISSING
    render: dict[str, Any] = MISSING
    # The run fills these in.
    choices: dict[str, Any] = field(default_factory=dict)  # the option of each Hydra group
    code_sha256: dict[str, str] | None = None  # of the user's files, so that an edit is noticed
    inputs_sha256: str | None = None
    started_with: dict[str, Any] = field(default_factory=dict)  # what `resume` has since changed

    @property
    def exact_precision(self) -> str:
        """Of all but a fast search's episodes: the final, reported scores, and the strategy."""
        return "float64" if self.precision == "fast" else self.precision

    @property
    def sink_limit(self) -> float | None:
        return self.max_sink_depth if self.guard else None

    @property
    def leaders_decide(self) -> bool:
        """Whether the search's best scores stop the run or choose its champion, with no final."""
        return self.champion.finalists == 1 or self.target_reward is not None

    @property
    def leader_count(self) -> int:
        return max(self.champion.finalists, self.polish.bodies)


_RANGES = {
    "format_version": (1, CONFIG_VERSION),
    "seed": (0, 2**31 - 1),
    "population": (1, 2**20),
    "population_per_gpu": (1, 2**20),
    "patch_share": (0, 1),
    "generations": (1, 10**9),
    "max_minutes": (0, 10**9),
    "max_steps": (1, 10**18),
    "max_episodes": (1, 10**18),
    "max_bodies": (1, 10**18),
    "target_reward": (-(10**9), 10**9),
    "episode_steps": (1, 100_000),
    "max_sink_depth": (1e-6, 1),
    "finish_bonus": (0, 10**9),
    "checkpoint_seconds": (0, 10**9),
    "founders.count": (1, 2**20),
    "cases.starts": (1, 10_000),
    "cases.jitter": (0, 1),
    "cases.noise": (0, 1),
    "shortcuts.patience": (1, 100_000),
    "shortcuts.least_gain": (1e-9, 10**9),
    "shortcuts.step_cost": (0, 10**9),
    "shortcuts.gap_cost": (0, 10**9),
    "shortcuts.last_steps": (1, 100_000),
    "shortcuts.share": (0, 1),
    "champion.finalists": (1, 10_000),
    "champion.starts": (1, 10_000),
    "champion.held_out": (0, 10_000),
    "polish.share": (0, 1),
    "polish.bodies": (1, 10_000),
    "race.share": (0, 1),
    "race.bodies": (1, 10_000),
    "race.alone": (0, 1),
}


def _check_values(config: Config) -> None:
    for key, (low, high) in _RANGES.items():
        if (value := attrgetter(key)(config)) is not None:
            check_number(key, value, low, high)
    check_choice("backend", config.backend, ("auto", "native", "jax"))
    check_choice("cases.reducer", config.cases.reducer, REDUCERS)
    check_choice("keep_controllers", config.keep_controllers, ("last", "best", "all"))
    check_choice("founders.pick", config.founders.pick, ("best", "varied"))
    if config.founders != Founders() and not config.founders.count:
        raise ep.InputError("founders.pick picks founders.count robots. Give both.")
    for name in "polish", "race":
        if getattr(config, name).share and all(getattr(config, k) is None for k in PACED_BUDGETS):
            raise ep.InputError(
                f"{name}.share is a share of a budget. Set {' or '.join(PACED_BUDGETS)}."
            )
    if config.race.share and not config.learner:
        raise ep.InputError(
            "race.share is a share for learning. Give learner=ppo, or recipe=learn."
        )
    if config.polish.share and config.learner:
        raise ep.InputError(
            "the polish tunes genes, not what a learner trains. Give polish.share=0."
        )


def _merged(schema: type, layers: Iterable[dict[str, Any]]) -> Any:
    def as_count(value: Any) -> Any:  # as in max_steps=1e8
        return int(value) if isinstance(value, float) and value.is_integer() else value

    counted = ({key: as_count(value) for key, value in layer.items()} for layer in layers)
    return OmegaConf.unsafe_merge(OmegaConf.structured(schema), *counted)


def _key_at_fault(schema: type, layers: Iterable[dict[str, Any]]) -> str:
    """OmegaConf does not name a group that was given a plain value."""
    for key, value in (entry for layer in layers for entry in layer.items()):
        try:
            _merged(schema, [{key: value}])
        except (OmegaConfBaseException, TypeError):
            return key
    return "the configuration"


def parse_schema(schema: type[_Schema], *layers: Any, prefix: str = "") -> _Schema:
    """Merges mappings, later ones winning, and refuses unknown keys and wrong types."""
    if prefix and not all(isinstance(layer, Mapping) for layer in layers):
        raise ep.InputError(f"{prefix[:-1]}: a group of settings. Write {prefix}KEY=VALUE.")
    try:
        parsed: Any = OmegaConf.to_object(_merged(schema, layers))
    except (OmegaConfBaseException, TypeError) as error:
        key = getattr(error, "full_key", None) or _key_at_fault(schema, layers)
        raise ep.InputError(
            f"{prefix}{key}: {str(error).splitlines()[0].rstrip('.')}."
            " `evogym-search --help` lists the settings."
        ) from None
    return parsed


def parse_config(*layers: Any) -> Config:
    """Also refuses impossible values."""
    config = parse_schema(Config, *layers)
    if all(getattr(config, budget) is None for budget in BUDGETS):
        config.max_minutes = DEFAULT_MINUTES
    config.physics = LATER_PHYSICS | config.physics
    _check_values(config)
    return config


def _wherever(key: str, value: Any) -> Any:
    """Files are known by their names and digests, so that they can be moved."""
    if key == "code_sha256" and value:
        return sorted(value.values())
    if isinstance(value, str) and (
        key in PATH_KEYS or key.startswith("start_from.") or ".py:" in value
    ):
        return PurePath(value).name
    return dict(enumerate(value)) if isinstance(value, list) else value


def first_difference(saved: Any, given: Any, ignored: Collection[str], key: str = "") -> str | None:
    """The dotted key at which two nested settings first differ."""
    saved, given = _wherever(key, saved), _wherever(key, given)
    if not (isinstance(saved, dict) and isinstance(given, dict)):
        return None if saved == given else key
    for name in sorted(saved | given, key=lambda name: name != "choices"):
        path = f"{key}.{name}" if key else name
        if path not in (*ignored, "run_dir", "started_with") and (
            found := first_difference(saved.get(name), given.get(name), ignored, path)
        ):
            return found.removeprefix("choices.")
    return None
