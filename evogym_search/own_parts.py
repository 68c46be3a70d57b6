"""Checks on a user's own controller, body or strategy, so that a mistake shows at once."""

import inspect
from typing import Any

import jax
import numpy as np

import evogym_physics as ep
from evogym_search import trees
from evogym_search.bodies import BodyEncoding
from evogym_search.controllers import Controller
from evogym_search.genes import Choice, Real, sample


def is_own(part: Any) -> bool:
    return type(part).__module__.partition(".")[0] != "evogym_search"


def check_overrides(key: str, part: Any, base: type, *methods: str) -> None:
    """Refuses a part that leaves one of these methods to its base, or gives it other arguments."""
    if not isinstance(part, base):
        raise ep.InputError(
            f"the {key} must be of a subclass of evogym_search.{base.__name__}. It is {part!r}."
        )
    name = type(part).__name__
    for method in methods:
        if getattr(type(part), method) is getattr(base, method):
            raise ep.InputError(f"the {key} {name} lacks `{method}`. Add it.")
        wanted = list(inspect.signature(getattr(base, method)).parameters)
        try:
            inspect.signature(getattr(part, method)).bind(*wanted[1:])
        except TypeError:
            raise ep.InputError(f"{name}.{method} must take ({', '.join(wanted)}).") from None


def _check_body(body: BodyEncoding) -> None:
    has_decode = getattr(type(body), "decode", None) is not BodyEncoding.decode
    check_overrides("body", body, BodyEncoding, "genes", "decode" if has_decode else "scores")
    if not hasattr(body, "codes"):
        raise ep.InputError(
            f"{type(body).__name__}.__init__ must call super().__init__(), with `grid` and the"
            " other settings."
        )
    genes = body.genes()
    if not isinstance(genes, dict) or not all(isinstance(g, Real | Choice) for g in genes.values()):
        raise ep.InputError("body: `genes` must give a dict of Real and Choice.")
    genome = trees.take(sample(genes, np.random.default_rng(0), 1), 0)
    with ep.explain_tracing():
        shape = getattr(jax.eval_shape(body.decode, genome), "shape", None)
    if shape != tuple(body.grid):
        raise ep.InputError(
            f"{type(body).__name__}.decode gives shape {shape}. Give an array of shape {body.grid}."
        )


def check_parts(body: BodyEncoding, controller: Controller) -> None:
    """It traces the body's decoding, and compiles nothing."""
    check_overrides("controller", controller, Controller, "genes", "act")
    if is_own(body):
        _check_body(body)
