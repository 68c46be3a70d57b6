"""The JAX backend's helpers for loops, gathers and masks, against the plain way to write them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from evogym_physics.engine.batching import gather, repeat
from evogym_physics.engine.compaction import count_true, nth_true, pack


@pytest.mark.parametrize("size", [5, 224, 2001])  # one word, a few, and enough for a binary search
def test_true_entries_are_found_in_order(size):
    masks = np.random.default_rng(0).random((4, size)) < np.array([[0], [0.01], [0.5], [1]])

    def find(mask):
        return count_true(pack(mask)), nth_true(pack(mask), jnp.arange(size + 40))

    for mask, count, found in zip(masks, *jax.jit(jax.vmap(find))(masks), strict=True):
        assert count == mask.sum()
        expected = np.pad(np.flatnonzero(mask), (0, size + 40 - count))
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("outer", [(0, 0), (0, None), (None, 0)])
@pytest.mark.parametrize("inner", [(0, 0), (0, None), (None, 0)])
def test_a_gather_is_indexing_under_nested_vmaps(outer, inner):
    rng = np.random.default_rng(0)
    values, indices = ((2,) * (a == 0) + (3,) * (b == 0) for a, b in zip(outer, inner, strict=True))
    arguments = rng.random((*values, 7)), rng.integers(7, size=(*indices, 4, 5))
    ours, plain = (jax.vmap(jax.vmap(f, inner), outer) for f in (gather, jnp.take))
    np.testing.assert_array_equal(ours(*arguments), plain(*arguments))


def test_a_repeat_has_a_reverse_gradient_under_vmap():
    def power(base, exponent):
        def multiply(index, product, fixed):
            return jnp.where(index < fixed[1], product * fixed[0], product)

        return repeat(multiply, 5, exponent, jnp.ones(()), (base, exponent))

    bases, exponents = jnp.full(3, 2.0), jnp.array([0, 1, 3], jnp.int32)
    assert jax.vmap(power)(bases, exponents).tolist() == [1, 2, 8]
    assert jax.vmap(jax.grad(power))(bases, exponents).tolist() == [0, 1, 12]
