"""Prints, as JSON, the public names of whichever `evogym` this Python imports.

Each is "own" or "imported" from another library, and a function has its parameters' names.
"""

import importlib
import inspect
import json
import pkgutil
from typing import Any

import evogym.envs


def _parameters(value: Any) -> list[str] | None:
    return list(inspect.signature(value).parameters) if inspect.isfunction(value) else None


def _is_own(name: str, value: Any) -> bool:
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
    return name.isupper() or (home or "").startswith("evogym")


def public_names() -> dict[str, dict[str, Any]]:
    modules = ["evogym"] + [
        f"{package.__name__}.{module.name}"
        for package in (evogym, evogym.envs)
        for module in pkgutil.iter_modules(package.__path__)
    ]
    names: dict[str, dict[str, Any]] = {"own": {}, "imported": {}}
    for module in modules:
        for name, value in vars(importlib.import_module(module)).items():
            is_own = _is_own(name, value)
            if not name.startswith("_"):
                names["own" if is_own else "imported"][f"{module}:{name}"] = (
                    _parameters(value) if is_own else None
                )
            if inspect.isclass(value) and value.__module__ == module:
                for member in vars(value):
                    if not member.startswith("_") or member == "__init__":
                        names["own"][f"{module}:{name}.{member}"] = _parameters(
                            getattr(value, member)
                        )
    return names


if __name__ == "__main__":
    print(json.dumps(public_names()))
