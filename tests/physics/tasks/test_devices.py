"""What evaluation and the JAX backend do differently for a GPU, as far as a CPU can show it."""

import re
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.engine.candidates import STATIC
from evogym_physics.engine.contact import add_at_points
from evogym_physics.engine.limits import _set_at_points
from evogym_physics.tasks import chunks
from evogym_physics.tasks.rollout import Patience, run_episode
from helpers import random_bodies


@pytest.fixture
def on_gpu(monkeypatch):
    return lambda: monkeypatch.setattr(jax, "default_backend", lambda: "gpu")


@pytest.mark.parametrize(
    ("points", "more", "kind"), [((3, 8), (), np.complex64), ((40,), (2,), np.float32)]
)
def test_the_contact_sum_of_a_gpu_is_the_same_without_a_scatter(on_gpu, points, more, kind):
    rng = np.random.default_rng(0)
    totals, values = (rng.integers(99, size=(*s, *more)).astype(kind) for s in ((6,), points))
    given = jnp.asarray(totals), rng.integers(STATIC, 6, points), values
    scattered = add_at_points(*given)
    on_gpu()
    np.testing.assert_array_equal(add_at_points(*given), scattered)
    assert "scatter" not in str(jax.make_jaxpr(lambda *given: add_at_points(*given))(*given))


def test_the_rigid_limit_of_a_gpu_moves_the_same_points(on_gpu):
    given = jnp.arange(4) * (1 + 2j), jnp.array([2, -1, 0]), jnp.array([5 + 6j, 7j, 8 + 9j])
    on_gpu()
    assert _set_at_points(*given).tolist() == [8 + 9j, 1 + 2j, 5 + 6j, 3 + 6j]


def test_a_step_on_a_gpu_scatters_no_complex_numbers(on_gpu):
    """In float64, XLA would take a round of a loop for each one of the batch."""
    on_gpu()
    body = np.full((2, 13), ep.RIGID)  # of a shape that no other test has traced for a CPU

    def step():
        state, topology = ep.jax_build_sim_state(body, grid := ep.precompute_grid(*body.shape))
        cells = ep.jax_build_collision_data(body, body, grid)
        return ep.physics_substep(state, topology, ep.PhysicsConstants(), cells, backend="jax")

    kinds = set(re.findall(r":([a-z]+)\d*\[[\d,]*\] = scatter", str(jax.make_jaxpr(step)())))
    assert "f" in kinds
    assert "c" not in kinds


@dataclass(frozen=True)
class Network:
    def start(self, weights):
        return weights @ weights

    def act(self, weights, state, view, step):
        return state, 1 + state @ weights


def test_no_product_of_a_policy_may_be_rounded_to_tf32(native):
    member = ep.make_batch("Walker-v0", random_bodies(1), precision="fast").members.at(0)

    def episode(weights):
        return run_episode(member, weights, Network(), jax.random.key(0), Patience(9, 0.0), False)

    text = str(jax.make_jaxpr(episode)(jnp.eye(5)))
    assert text.count("dot_general") == len(re.findall(r"precision=\(Precision.HIGHEST", text)) >= 2


def test_a_gpu_scores_in_float64_and_searches_in_fast(on_gpu):
    on_gpu()
    assert ep.choose_precision() == "float64"
    assert ep.fast_is_faster("Walker-v0", 32, backend="jax")


def test_a_short_block_is_shared_out_among_all_devices():
    block = chunks._padded(np.arange(1, 11), np.arange(10), size=8, devices=4).reshape(4, 8)
    assert np.count_nonzero(block, axis=1).tolist() == [3, 3, 3, 1]
    assert block.ravel()[chunks._slots(10, 8, 4)].tolist() == list(range(1, 11))
