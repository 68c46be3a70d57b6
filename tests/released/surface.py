"""What programs can rely on. At a release, `python surface.py > COMMIT/surface.json` records it."""

import argparse
import ast
import contextlib
import dataclasses
import enum
import inspect
import json
import pkgutil
from importlib import import_module
from pathlib import Path
from unittest import mock

PACKAGES = "evogym_physics", "evogym_search"
PUBLIC_MODULES = (
    *PACKAGES,
    *("evogym_physics.gym", "evogym_physics.storage", "evogym_physics.constants"),
    *("evogym_physics.observations", "evogym_physics.rewards"),
    *("evogym_search.bodies", "evogym_search.controllers", "evogym_search.strategies"),
)
COMMANDS = "resume", "evaluate", "export", "render", "report"


def _is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith(PACKAGES)


def arguments_of(function):
    """As in a `def`, with `...` for a default that is no plain value."""
    words = []
    for name, parameter in inspect.signature(function).parameters.items():
        default = parameter.default
        is_plain = type(default) in (int, float, str, bool, type(None))
        value = "" if default is parameter.empty else f"={default!r}" if is_plain else "=..."
        words.append(f"{parameter.kind.name.lower()} {name}{value}")
    return words


def _described(name, thing):
    if inspect.isclass(thing) and issubclass(thing, enum.Enum):
        yield from ((f"{name}.{member.name}", None) for member in thing)
    elif inspect.isclass(thing) and _is_ours(thing) and not issubclass(thing, Exception):
        yield name, arguments_of(thing)
        for owner in filter(_is_ours, thing.__mro__):
            for member in vars(owner):
                if member[0] != "_" and not dataclasses.is_dataclass(getattr(thing, member)):
                    yield from _described(f"{name}.{member}", getattr(thing, member))
    else:
        yield name, arguments_of(thing) if inspect.isroutine(thing) and _is_ours(thing) else None


def _public_things():
    for path in PUBLIC_MODULES:
        module = pkgutil.resolve_name(path)
        own = [
            name
            for name, thing in vars(module).items()
            if name.isupper() or getattr(thing, "__module__", "") == module.__name__
        ]
        for name in getattr(module, "__all__", [name for name in own if name[0] != "_"]):
            yield f"{path}.{name}", getattr(module, name)


def public_names():
    return dict(entry for name, thing in _public_things() for entry in _described(name, thing))


def module_paths(checkout):
    """Every module, with the public things that it defines and what our own programs take."""
    modules = {
        found.name: set()
        for package in PACKAGES
        for found in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
        if found.name.rpartition(".")[2][0] != "_" and "kernel" not in found.name
    }
    for _, thing in _public_things():
        if getattr(thing, "__name__", "").isidentifier() and _is_ours(thing):
            modules.get(thing.__module__, set()).add(thing.__name__)
    for folder in "scripts", "examples", "tests":
        for path in Path(checkout, folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module in modules:
                    modules[node.module] |= {n.name for n in node.names if n.name[0] != "_"}
    return {module: sorted(names) for module, names in modules.items()}


def _keys(settings, prefix=""):
    for name, value in settings.items():
        yield prefix + name
        if isinstance(value, dict) and name != "choices":
            yield from _keys(value, f"{prefix}{name}.")


def config_keys(choice, *settings):
    from evogym_search.config.composing import compose

    words = [choice] * bool(choice) + list(settings)
    return set(_keys(compose([], "train") if choice == "train" else compose(words)))


def all_config_keys():
    """Those of the default under "", and for each choice those that it adds."""
    from evogym_search.config.composing import configs_folder

    usual = config_keys("")
    choices = [f"{p.parent.name}={p.stem}" for p in sorted(configs_folder().glob("*/*.yaml"))]
    added = {choice: sorted(config_keys(choice) - usual) for choice in [*choices, "train"]}
    return {"": sorted(usual)} | added


def flags_of(command):
    from evogym_search.cli import main

    with (
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        contextlib.suppress(SystemExit),
    ):
        main([command, "--help"])
    return sorted(print_help.call_args.args[0]._option_string_actions)


if __name__ == "__main__":
    surface = {
        "names": public_names(),
        "modules": module_paths(Path.cwd()),
        "config": all_config_keys(),
        "flags": {command: flags_of(command) for command in COMMANDS},
    }
    parts = (
        f'"{part}": {{\n' + ",\n".join(f' "{k}": {json.dumps(v)}' for k, v in entries.items())
        for part, entries in surface.items()
    )
    print("{" + "\n},\n".join(parts) + "\n}}")
