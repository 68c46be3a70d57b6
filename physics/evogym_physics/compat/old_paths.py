"""Where modules and names lay in earlier releases. They can still be imported from there."""

import sys
from importlib import import_module

_MODULES = {  # old: new
    "engine.per_axis": "compat.per_axis",
    "render.rollouts": "compat.rollouts",
    "tasks.base_env": "compat.base_env",
    "tasks.deformation": "compat.observations",
    "tasks.named": "compat.named",
}
_NAMES = {  # old: the module that holds it now
    "tasks.episode.INSTABILITY_PENALTY": "tasks.member",
    "tasks.episode.pick": "engine.batching",
    "tasks.observations.get_relative_pos_obs": "compat.observations",
    "tasks.observations.get_vel_com_obs": "compat.observations",
    "tasks.scans.get_floor_obs": "compat.observations",
}


def install() -> None:
    for old, new in (_MODULES | _NAMES).items():
        holder, _, name = f"evogym_physics.{old}".rpartition(".")
        module = import_module(f"evogym_physics.{new}")
        if old in _MODULES:
            sys.modules[f"{holder}.{name}"] = module
        setattr(import_module(holder), name, module if old in _MODULES else getattr(module, name))
