"""The schema of a run's configuration. configs/config.yaml has the defaults and their meaning."""

from dataclasses import dataclass, field, fields
from typing import Any

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import evogym_physics as ep
from evogym_search.checks import check_number

CONFIG_VERSION = 1
DEFAULT_MINUTES = 2.0
_MEMORY_KEYS = ["friction_model", "friction_constraint_mode"]
BUDGETS = ("generations", "max_minutes", "max_steps", "target_reward")


@dataclass
class TaskChoice:
    id: str = MISSING
    file: str | None = None
    file_sha256: str | None = None  # set when a run starts, so that resuming notices an edit


@dataclass
class Config:
    format_version: int = CONFIG_VERSION
    task: TaskChoice = field(default_factory=TaskChoice)
    seed: int = MISSING
    population: int = MISSING
    generations: int | None = None
    max_minutes: float | None = None
    max_steps: int | None = None
    target_reward: float | None = None
    run_dir: str | None = None
    robot: str | None = None
    world: str | None = None
    spawn: list[int] | None = None
    episode_steps: int | None = None
    reward: str | None = None
    item: str | None = None
    allow_slopes: bool = MISSING
    guard: bool = MISSING
    finish_bonus: float = MISSING
    backend: str = MISSING
    precision: str = MISSING
    log_individuals: bool = MISSING
    checkpoint_seconds: float = MISSING
    body: dict[str, Any] = MISSING
    controller: dict[str, Any] = MISSING
    strategy: dict[str, Any] = MISSING
    physics: dict[str, Any] = MISSING
    render: dict[str, Any] = MISSING


def _check_values(config: Config) -> None:
    check_number("seed", config.seed, 0, 2**31 - 1)
    check_number("population", config.population, 1, 2**20)
    check_number("finish_bonus", config.finish_bonus)
    check_number("checkpoint_seconds", config.checkpoint_seconds)
    limits = {
        "generations": (1, 10**9),
        "max_minutes": (0, 10**9),
        "max_steps": (1, 10**18),
        "target_reward": (-(10**9), 10**9),
        "episode_steps": (1, 100_000),
    }
    for key, (low, high) in limits.items():
        if (value := getattr(config, key)) is not None:
            check_number(key, value, low, high)


def parse_config(*layers: Any) -> Config:
    """Merges mappings, later ones winning, and refuses unknown keys and impossible values."""
    try:
        config = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(Config), *layers))
    except OmegaConfBaseException as error:
        key = getattr(error, "full_key", None) or "the configuration"
        raise ep.InputError(
            f"{key}: {str(error).splitlines()[0]}. `evogym-search --help` lists the settings."
        ) from None
    assert isinstance(config, Config)
    _check_values(config)
    if all(getattr(config, budget) is None for budget in BUDGETS):
        config.max_minutes = DEFAULT_MINUTES
    return config


def _check_keys(group: str, given: dict[str, Any], known: list[str]) -> None:
    for key in given:
        if key not in known:
            raise ep.InputError(f"{group}.{key} is not a setting. Use one of {', '.join(known)}.")


def _check_stiction(values: dict[str, Any]) -> None:
    """A family that is only partly set would silently do nothing."""
    for family, switches, extras in (
        ("terrain", ["stiction_enabled", "static_friction_const"], _MEMORY_KEYS),
        ("floor", ["floor_static_friction_const"], []),
        ("ground", ["ground_static_friction_const"], []),
    ):
        needed = [*switches, f"{family}_stiction_stiffness", f"{family}_stiction_switch_speed"]
        given = [key for key in (*switches, *extras) if values[key]]
        missing = [f"physics.{key}" for key in needed if not values[key]]
        if given and missing:
            raise ep.InputError(
                f"physics.{given[0]} does nothing without {', '.join(missing)}."
                " Set them too, or start from physics=stiction."
            )


def physics_constants(values: dict[str, Any]) -> ep.PhysicsConstants:
    _check_keys("physics", values, list(ep.PhysicsConstants._fields))
    constants = ep.evogym_physics_constants()._replace(**values)
    ep.check_constants(constants, prefix="physics.")
    _check_stiction(constants._asdict())
    return constants


def render_config(values: dict[str, Any]) -> ep.RenderConfig:
    _check_keys("render", values, [setting.name for setting in fields(ep.RenderConfig)])
    return ep.RenderConfig(**values)
