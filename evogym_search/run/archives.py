"""Checkpoints and champions as versioned .npz files, with pytrees stored leaf by leaf."""

from pathlib import Path
from typing import Any

import jax
import numpy as np

from evogym_physics import storage

_REMEDY = "Give a file that evogym-search wrote."


def write_archive(path: Path, arrays: dict[str, Any], version: int) -> None:
    storage.write_arrays(path, arrays | {"format_version": version})


def read_archive(path: Path, version: int) -> dict[str, np.ndarray]:
    arrays = storage.read_arrays(path, _REMEDY)
    storage.check_version(path, arrays.get("format_version"), version, _REMEDY)
    return arrays


def flatten(prefix: str, tree: Any) -> dict[str, Any]:
    """A pytree's leaves, under names such as "controller/phase"."""
    return {
        f"{prefix}/{jax.tree_util.keystr(path, simple=True, separator='/')}": leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }


def unflatten(prefix: str, template: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The inverse of `flatten`. Raises KeyError for a leaf that is missing or of another shape."""
    leaves = []
    for name, leaf in flatten(prefix, template).items():
        if (arrays[name].shape, arrays[name].dtype) != (leaf.shape, leaf.dtype):
            raise KeyError(name)
        leaves.append(arrays[name])
    return jax.tree.unflatten(jax.tree.structure(template), leaves)
