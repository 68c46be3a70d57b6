"""Checks on settings, with errors that name the key."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from evogym_physics import InputError


def check_number(
    key: str, value: Any, low: float = 0, high: float = math.inf, *, whole: bool = False
) -> None:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and math.isfinite(value)):
        span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
        raise InputError(f"{key} is {value!r}. Give a {'whole ' * whole}number {span}.")


def check_pair(key: str, value: Any, meaning: str, low: int, high: int) -> tuple[int, int]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f"{key} is {value!r}. Give {meaning}.")
    for entry in value:
        check_number(f"an entry of {key}", entry, low, high, whole=True)
    return value[0], value[1]


def check_flag(key: str, value: Any) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{key} is {value!r}. Give true or false.")


def check_choice(key: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{key} is {value!r}. Use one of {', '.join(choices)}.")
