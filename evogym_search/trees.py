"""Nested dicts and tuples of arrays that share a leading axis, and their stored form."""

import hashlib
from collections.abc import Mapping
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

T = TypeVar("T")


def length(tree: Any) -> int:
    return len(jax.tree.leaves(tree)[0])


def numpy_of(*arrays: Any) -> Any:
    """JAX's NumPy if any of these is being traced, and else NumPy."""
    return jnp if any(isinstance(array, jax.core.Tracer) for array in arrays) else np


def take(tree: T, rows: Any) -> T:
    return jax.tree.map(lambda array: numpy_of(array, rows).asarray(array)[rows], tree)


def join(*trees: T) -> T:
    return jax.tree.map(lambda *arrays: numpy_of(*arrays).concatenate(arrays), *trees)


def padded(tree: T, count: int, filling: float = 0) -> T:
    """With so many rows, of which the new ones hold `filling`."""

    def pad(array: Any) -> Any:
        widths = [(0, count - len(array))] + [(0, 0)] * (array.ndim - 1)
        return numpy_of(array).pad(array, widths, constant_values=filling)

    return jax.tree.map(lambda array: array[:count] if len(array) >= count else pad(array), tree)


def copies(tree: T, count: int) -> T:
    """Read-only rows, from a tree that has no leading axis."""
    return jax.tree.map(lambda array: np.broadcast_to(array, (count, *array.shape)), tree)


def fingerprint(*arrays: np.ndarray) -> int:
    data = b"".join(array.tobytes() for array in arrays)
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def distinct_fingerprints(array: np.ndarray) -> np.ndarray:
    """Of its rows, sorted."""
    size = array.itemsize * int(np.prod(array.shape[1:]))
    rows = set(np.frombuffer(array.tobytes(), f"V{size}").tolist())
    digests = b"".join([hashlib.blake2b(row, digest_size=8).digest() for row in rows])
    return np.sort(np.frombuffer(digests, ">u8").astype(np.uint64))


def where(is_first: Any, first: T, second: T) -> T:
    """Row by row."""

    def choose(one: Any, other: Any) -> Any:
        is_one = is_first.reshape(-1, *[1] * (one.ndim - 1))
        return numpy_of(is_first, one, other).where(is_one, one, other)

    return jax.tree.map(choose, first, second)


def flatten(tree: Any) -> dict[str, np.ndarray]:
    """The leaves, under names such as "controller/phase"."""
    return {
        jax.tree_util.keystr(path, simple=True, separator="/"): leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }


def nest(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `flatten`, with a dict for every kind of node. Empty ones are gone."""
    tree: dict[str, Any] = {}
    for name, array in arrays.items():
        *path, last = name.split("/")
        node = tree
        for part in path:
            node = node.setdefault(part, {})
        node[last] = array
    return tree


def shaped_like(template: T, nested: Mapping[str, Any]) -> T:
    """What `nest` gave, with the template's kinds of node."""
    arrays = flatten(dict(nested))
    leaves = [arrays[name] for name in flatten(template)]
    return jax.tree.unflatten(jax.tree.structure(template), leaves)
