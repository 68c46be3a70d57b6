"""Building a body encoding, a controller or a strategy from its settings."""

import inspect
from collections.abc import Callable
from typing import Any

import evogym_physics as ep
from evogym_search.user_code import load_function

_BASES = {"body": "BodyEncoding", "controller": "Controller", "strategy": "Strategy"}


def _parameters(target: Callable[..., Any]) -> tuple[list[str], bool]:
    """Its keywords, with those that a class passes up to its bases, and whether it takes any."""
    names: list[str] = []
    owners = (
        [c for c in target.__mro__[:-1] if "__init__" in vars(c)]
        if isinstance(target, type)
        else [target]
    )
    for owner in owners:
        parameters = inspect.signature(owner).parameters.values()
        names += [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        if not any(p.kind == p.VAR_KEYWORD for p in parameters):
            return names, False
    return names, bool(owners)


def _hint(key: str, target: Callable[..., Any], names: list[str]) -> str:
    """Why a user's part may not take the settings that it is given."""
    if key not in _BASES or target.__module__.startswith("evogym_"):
        return ""
    remedy = f"To write a {key}, subclass evogym_search.{_BASES[key]}."
    if inspect.isfunction(target):
        return f" {target.__name__} is a plain function, and is called to make the {key}. {remedy}"
    if not isinstance(target, type):
        return ""
    if _BASES[key] not in (base.__name__ for base in target.__mro__):
        return f" {remedy}"
    if key == "body" and "grid" not in names:
        return f" {target.__name__}.__init__ must take **settings, and pass them to super()'s."
    return ""


def _value(key: str, value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "_target_" in value:
        return build_part(key, value)
    return {name: _value(f"{key}.{name}", entry) for name, entry in value.items()}


def build_part(key: str, settings: dict[str, Any], **context: Any) -> Any:
    """Calls `_target_` with the other settings, and with as much of the context as it names.

    Unlike Hydra's `instantiate`, it can take a target from a file, and names the key that is wrong.
    """
    target = load_function(f"{key}._target_", settings.get("_target_"))
    names, takes_any = _parameters(target)
    given = {name: value for name, value in settings.items() if name != "_target_"}
    hint = _hint(key, target, names)
    for name in given:
        if name in context and name != "grid":
            raise ep.InputError(f"{key}.{name} comes from the run. Leave it out.")
        if name not in names and not takes_any:
            known = ", ".join(other for other in dict.fromkeys(names) if other not in context)
            raise ep.InputError(
                f"{key}.{name} is not a setting." + (hint or f" Use one of {known or 'none'}.")
            )
    arguments = _value(key, given) | {n: value for n, value in context.items() if n in names}
    try:
        inspect.signature(target).bind(**arguments)
    except TypeError as error:
        raise ep.InputError(f"{key}: {error}. Add it as +{key}.NAME=VALUE.{hint}") from None
    try:
        return target(**arguments)
    except (TypeError, ValueError) as error:
        if isinstance(error, ep.InputError) or target.__module__.startswith("_evogym_user_"):
            raise
        raise ep.InputError(f"{key}: {error}. Check the settings under `{key}`.") from None
