"""From the `physics` and `render` groups to the simulator's own settings."""

from dataclasses import fields
from typing import Any

import evogym_physics as ep

_MEMORY_KEYS = ["friction_model", "friction_constraint_mode"]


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
