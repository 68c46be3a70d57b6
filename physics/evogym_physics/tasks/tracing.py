"""Users' functions that JAX traces: their mistakes, told in their terms and not in JAX's."""

import inspect
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp

from evogym_physics.errors import InputError

_NEEDS_A_VALUE = jax.errors.JAXTypeError, jax.errors.JAXIndexError
_NOT_THE_USERS = "jax", "numpy", "contextlib", "functools", "evogym_physics", "evogym_search"
_POLICY_METHODS = {"start": ("params",), "act": ("params", "state", "view", "step")}


@contextmanager
def explain_tracing() -> Iterator[None]:
    """Turns JAX's error for NumPy or an `if` on a traced value into an InputError with the line."""
    try:
        yield
    except (TypeError, IndexError, ValueError) as error:
        places = [
            (frame.f_code, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] not in _NOT_THE_USERS
        ]
        # NumPy wraps JAX's error when it is asked to store a traced value.
        is_jaxs = any(isinstance(each, _NEEDS_A_VALUE) for each in (error, error.__cause__))
        if isinstance(error, InputError) or not (is_jaxs and places):
            raise
        code, line = [p for p in places if p[0].co_filename == places[0][0].co_filename][-1]
        raise InputError(
            f"{code.co_filename}, line {line}: JAX traces {code.co_qualname}, so its arrays have no"
            " values yet. Use jax.numpy in place of numpy, math and float(), and jnp.where in"
            " place of `if` and of indexing by a mask."
        ) from error


def check_arguments(function: Callable[..., Any], what: str, *names: str) -> None:
    try:
        inspect.signature(function).bind(*names)
    except ValueError:  # some built-in functions tell no signature
        return
    except TypeError:
        raise InputError(f"{what} must be a function of ({', '.join(names)}).") from None


def check_policy(policy: Any) -> None:
    if isinstance(policy, type):
        raise InputError(f"the controller is a class. Give an instance: {policy.__name__}().")
    if inspect.isroutine(policy):
        raise InputError(
            f"the controller {policy.__name__} is a plain function. Give an object with"
            " start(params) and act(params, state, view, step), such as a Controller."
        )
    name = type(policy).__name__
    for method, arguments in _POLICY_METHODS.items():
        if not hasattr(policy, method):
            raise InputError(f"the controller {name} lacks `{method}`. Add it.")
        check_arguments(getattr(policy, method), f"{name}.{method}", *arguments)
    try:
        hash(policy)
    except TypeError:
        raise InputError(
            "the controller must be hashable. Give it @dataclass(frozen=True), and no lists."
        ) from None


def kinds(tree: Any) -> Any:
    """The shape and type of each leaf, as text."""
    return jax.tree.map(lambda leaf: jax.typeof(leaf).str_short(), tree)


def _can_become(first: Any, following: Any) -> bool:
    """As in a loop of JAX's, where a Python number takes the type that it is given."""

    def fits(old: Any, new: Any) -> bool:
        old, new = jax.typeof(old), jax.typeof(new)
        return old.shape == new.shape and (old.weak_type or old.dtype == new.dtype)

    is_alike = jax.tree.structure(first) == jax.tree.structure(following)  # type: ignore[operator]
    return is_alike and jax.tree.all(jax.tree.map(fits, first, following))


def checked_action_shape(first_state: Any, result: Any, grid: tuple[int, ...]) -> tuple[int, ...]:
    """From what a policy's `start` and `act` gave."""
    if not (isinstance(result, tuple | list) and len(result) == 2):
        raise InputError("the controller's `act` must end with `return state, actions`.")
    state, actions = result
    if not _can_become(first_state, state):
        raise InputError(
            f"the controller's state starts as {kinds(first_state)}, but `act` gives"
            f" {kinds(state)}. Have `start` give the same structure, shapes and types."
        )
    shape = jnp.shape(actions) if hasattr(actions, "shape") else None
    if shape is None or shape not in (grid, (*grid, 2)):
        found = f"as a {type(actions).__name__}" if shape is None else f"of shape {shape}"
        raise InputError(
            f"the controller gave actions {found}. For these bodies give an array of shape"
            f" {grid}, or {(*grid, 2)} with one for each axis."
        )
    return shape
