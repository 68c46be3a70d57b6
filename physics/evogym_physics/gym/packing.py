"""A tree of arrays as one flat array for each dtype.

Every array that enters or leaves a compiled call costs about a microsecond, and a world has eighty.
Within the call the slices fuse into whatever reads them.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.tree_util import GetAttrKey


class _Place(NamedTuple):
    buffer: int
    start: int
    shape: tuple[int, ...]
    is_bool: bool  # stored as int32


class Form(NamedTuple):
    """Where each leaf lies. It is hashable."""

    structure: Any
    places: tuple[_Place, ...]

    def unpack(self, buffers: list[Any]) -> Any:
        """From JAX or NumPy arrays."""
        leaves = []
        for buffer, start, shape, is_bool in self.places:
            leaf = buffers[buffer][start : start + math.prod(shape)].reshape(shape)
            leaves.append(leaf != 0 if is_bool else leaf)
        return self.structure.unflatten(leaves)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Packed:
    buffers: list[jax.Array]
    form: Form = field(metadata={"static": True})


def pack(tree: Any) -> Packed:
    """A plan's prepared tables stay apart, since the kernel would be handed copies of slices."""
    leaves, structure = jax.tree.flatten_with_path(tree)
    groups: dict[Any, list[jax.Array]] = {}
    places = []
    for path, leaf in leaves:
        is_bool = leaf.dtype == bool
        flat = (leaf.astype(jnp.int32) if is_bool else leaf).ravel()
        name = path if GetAttrKey("prepared") in path else flat.dtype
        group = groups.setdefault(name, [])
        buffer = list(groups).index(name)
        places.append(_Place(buffer, sum(map(len, group)), leaf.shape, is_bool))
        group.append(flat)
    buffers = [jnp.concatenate(group) for group in groups.values()]
    return Packed(buffers, Form(structure, tuple(places)))
