"""Values on their way to and from the page."""

import base64
import json
import math
import reprlib
from typing import Any

import numpy as np

from evogym_physics import InputError

Message = dict[str, Any]


def field(message: Any, key: str, kind: Any) -> Any:
    """An entry of a request. One that is missing counts as None."""
    value = message.get(key) if isinstance(message, dict) else None
    if not isinstance(value, kind):
        raise InputError(f"the request's {key} is {reprlib.repr(value)}. Reload the page.")
    return value


def bytes_field(message: Any, key: str) -> bytes:
    try:
        return base64.b64decode(field(message, key, str), validate=True)
    except ValueError:
        raise InputError(f"the request's {key} is not base64. Reload the page.") from None


def as_base64(array: np.ndarray, dtype: str) -> str:
    return base64.b64encode(array.astype(dtype).tobytes()).decode()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(message: Message) -> bytes:
    """One line, with null for each number that JSON lacks."""
    return json.dumps(_plain(message), separators=(",", ":")).encode() + b"\n"
