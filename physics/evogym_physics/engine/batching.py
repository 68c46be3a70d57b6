"""Keeping branches, loops and gathers cheap under vmap."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap

Carry = TypeVar("Carry")


@custom_vmap
def _max_in_batch(value: Array) -> Array:
    return value


@_max_in_batch.def_vmap
def _reduce_over_batch(size: int, is_batched: list[bool], value: Array) -> tuple[Array, bool]:
    return _max_in_batch(jnp.max(value, axis=0) if is_batched[0] else value), False


def any_in_batch(flag: Array) -> Array:
    """The flag itself; under vmap, one flag for the batch, True if any member's is.

    On a batched flag `cond` runs both branches, and `while_loop` copies its carry every round.
    """
    return _max_in_batch(flag)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Stacked:
    """A tree for each member of a batch. What all share, such as a terrain, is kept once."""

    own: Any  # the tree, with a leading axis of members on its leaves, and None for shared ones
    shared: Any  # the tree with those, and None for the others

    @staticmethod
    def of(make: Callable[..., Any], *rows: Any) -> "Stacked":
        """`vmap(make)(*rows)`, but for the leaves that do not depend on the rows."""
        is_own: list[Any] = []
        probe = custom_vmap(lambda tree: ())

        @probe.def_vmap  # only a batching rule is told what is batched
        def note_own(size: int, is_batched: list[Any], tree: Any) -> tuple[Any, Any]:
            is_own.extend(is_batched)
            return (), ()

        def split(*row: Any) -> tuple[Any, Any]:
            probe(tree := make(*row))
            own = jax.tree.map(lambda leaf, is_own: leaf if is_own else None, tree, *is_own)
            return own, jax.tree.map(lambda leaf, is_own: None if is_own else leaf, tree, *is_own)

        return Stacked(*jax.vmap(split, out_axes=(0, None))(*rows))

    def map(self, function: Callable[..., Any], *rows: Any) -> Any:
        """`function(tree, *row)` for each member, under vmap."""
        return jax.vmap(lambda own, *row: function(self._tree(own), *row))(self.own, *rows)

    def at(self, index: Any) -> Any:
        """One member's tree."""
        return self._tree(pick(self.own, index))

    def _tree(self, own: Any) -> Any:
        return jax.tree.map(
            lambda leaf, shared: shared if leaf is None else leaf,
            own,
            self.shared,
            is_leaf=lambda node: node is None,
        )


def pick(stacked: Any, index: Any) -> Any:
    """One entry of every array's leading axis."""
    return jax.tree.map(lambda table: table[0 if len(table) == 1 else index], stacked)


@partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def repeat(
    body: Callable[[Array, Carry, Any], Carry], most: int, rounds: Array, carry: Carry, fixed: Any
) -> Carry:
    """`carry = body(index, carry, fixed)`, `rounds` times. That must not exceed `most`.

    A batch runs as many rounds as its neediest member, so a spare round must change nothing.
    """
    return jax.lax.fori_loop(
        jnp.int32(0), _max_in_batch(rounds), lambda index, carry: body(index, carry, fixed), carry
    )


@repeat.defjvp
def _repeat_with_fixed_length(body: Callable, most: int, primals: tuple, tangents: tuple) -> Any:
    """Only a loop of fixed length has a reverse gradient. Its idle rounds cost time, though."""
    rounds = _max_in_batch(primals[0])

    def loop(carry: Any, fixed: Any) -> Any:
        def run_if_needed(carry: Any, index: Array) -> tuple[Any, None]:
            run = partial(body, index)
            return jax.lax.cond(index < rounds, run, lambda same, _: same, carry, fixed), None

        return jax.lax.scan(run_if_needed, carry, jnp.arange(most, dtype=jnp.int32))[0]

    return jax.jvp(loop, primals[1:], tangents[1:])


def _plain_gather(values: Array, indices: Array) -> Array:
    return values.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


_flat_gather = custom_vmap(_plain_gather)


@_flat_gather.def_vmap
def _gather_end_to_end(
    size: int, is_batched: list[bool], values: Array, indices: Array
) -> tuple[Array, bool]:
    """The members' values laid end to end need one index each, where vmap's own rule builds two."""
    if is_batched[0] and values.size > jnp.iinfo(indices.dtype).max:
        return jax.vmap(_plain_gather, (0, 0 if is_batched[1] else None))(values, indices), True
    if is_batched[0]:
        starts = jnp.arange(size, dtype=indices.dtype) * values.shape[1]
        indices = indices if is_batched[1] else indices[None]
        indices += jnp.expand_dims(starts, range(1, indices.ndim))
        values = values.ravel()
    return _flat_gather(values, indices), True


@jax.custom_jvp
def _gather(values: Array, indices: Array) -> Array:
    return _flat_gather(values, indices)


@_gather.defjvp
def _differentiate_plainly(primals: tuple, tangents: tuple) -> Any:
    """A custom_vmap has no reverse gradient."""
    return jax.jvp(partial(_plain_gather, indices=primals[1]), primals[:1], tangents[:1])


@jax.jit
def gather(values: Array, indices: Array) -> Array:
    """`values.ravel()[indices]`, for indices that are known to be in range."""
    return _gather(values.ravel(), indices)
