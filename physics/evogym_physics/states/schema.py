"""Checking named arrays that come from outside, in a dict or a file, against their layout."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from evogym_physics.errors import InputError


class Field(NamedTuple):
    kind: type  # float, int or bool
    axes: tuple[str | int, ...] = ()  # after the batch axes; a name is one size throughout


Schema = Mapping[str, Field]

# JSON may write 1.0 as 1, and None for a number that is not finite.
_DTYPE_KINDS = {float: "fiu", int: "iu", bool: "b"}
_WORDS = {float: "numbers", int: "whole numbers", bool: "true or false"}


def to_plain(array: Any) -> Any:
    """Nested lists, with None for what strict JSON cannot hold."""
    values = np.asarray(array)
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def _as_array(value: Any, kind: type) -> np.ndarray | None:
    try:
        array = np.asarray(value)
        if array.dtype == object:
            plain = [np.nan if item is None else item for item in array.ravel()]
            array = np.array(plain).reshape(array.shape)
    except ValueError:  # ragged
        return None
    if array.dtype.kind not in _DTYPE_KINDS[kind]:
        return None
    if kind is float and array.dtype.kind != "f":
        return array.astype(float)
    return array.astype(array.dtype.newbyteorder("="), copy=False)  # JAX takes no other order


def checked_arrays(values: Any, schema: Schema, source: str, remedy: str) -> dict[str, np.ndarray]:
    """The arrays of `values`. All must have the same batch axes as the schema's first."""
    if not isinstance(values, Mapping):
        raise InputError(f"{source} is of type {type(values).__name__}, not a dict. {remedy}")
    if missing := [name for name in schema if name not in values]:
        raise InputError(f"{source} lacks {', '.join(missing)}. {remedy}")
    if unknown := [str(name) for name in values if name not in schema]:
        raise InputError(f"{source} has the unknown entries {', '.join(unknown)}. {remedy}")

    arrays = {}
    batch: tuple[int, ...] | None = None
    sizes: dict[str, int] = {}
    for name, (kind, axes) in schema.items():
        array = _as_array(values[name], kind)
        if array is None:
            raise InputError(f"in {source}, {name} is not an array of {_WORDS[kind]}. {remedy}")
        if batch is None:
            batch = array.shape[: max(array.ndim - len(axes), 0)]
        for axis, size in zip(axes, array.shape[len(batch) :], strict=False):
            if isinstance(axis, str):
                sizes.setdefault(axis, size)
        wanted = (*batch, *(sizes.get(a, a) if isinstance(a, str) else a for a in axes))
        if array.shape != wanted:
            raise InputError(
                f"in {source}, {name} has shape {array.shape}, where {wanted} is needed. {remedy}"
            )
        arrays[name] = array
    return arrays
