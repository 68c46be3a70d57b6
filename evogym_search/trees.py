"""Nested dicts and tuples of NumPy arrays that share a leading axis, and their stored form."""

import hashlib
from collections.abc import Mapping
from typing import Any, TypeVar

import jax
import numpy as np

T = TypeVar("T")


def length(tree: Any) -> int:
    return len(jax.tree.leaves(tree)[0])


def take(tree: T, rows: Any) -> T:
    return jax.tree.map(lambda array: np.asarray(array)[rows], tree)


def join(*trees: T) -> T:
    return jax.tree.map(lambda *arrays: np.concatenate(arrays), *trees)


def copies(tree: T, count: int) -> T:
    """Read-only rows, from a tree that has no leading axis."""
    return jax.tree.map(lambda array: np.broadcast_to(array, (count, *array.shape)), tree)


def fingerprint(*arrays: np.ndarray) -> int:
    data = b"".join(array.tobytes() for array in arrays)
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def where(is_first: np.ndarray, first: T, second: T) -> T:
    """Row by row."""
    return take(join(second, first), np.arange(len(is_first)) + len(is_first) * is_first)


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
