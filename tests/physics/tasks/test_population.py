import dataclasses

import jax
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics.tasks.actions import warn_of_old_actions
from helpers import PINCHED, compilations, random_bodies, waves

pytestmark = pytest.mark.usefixtures("native")

STEPS = 60


@pytest.fixture(scope="module")
def population():
    bodies = random_bodies(200)
    actions = waves(bodies, STEPS)
    return bodies, actions, ep.evaluate_actions("Walker-v0", bodies, actions)


def test_a_robot_scores_the_same_alone_and_in_any_slot(population):
    bodies, actions, together = population
    order = np.random.default_rng(0).permutation(200)[:131]
    with compilations() as compiled:
        for i in (0, 63, 64, 199):
            alone = ep.evaluate_actions("Walker-v0", bodies[i : i + 1], actions[i : i + 1])
            assert alone.reward[0] == together.reward[i]
        shuffled = ep.evaluate_actions("Walker-v0", bodies[order], actions[order])
    np.testing.assert_array_equal(shuffled.reward, together.reward[order])
    assert not compiled  # nor does a new size compile anything
    assert len(set(together.reward)) == 200


def test_patience_ends_an_episode_that_many_steps_after_its_last_gain(population):
    bodies, actions = (rows[:16] for rows in population[:2])
    so_far = [
        ep.evaluate_actions("Walker-v0", bodies, actions, max_steps=n + 1) for n in range(STEPS)
    ]
    cut = ep.evaluate_actions("Walker-v0", bodies, actions, patience=(20, 0.005))
    for i in range(len(bodies)):
        returns = [0, *(result.reward[i] for result in so_far)]
        mark, deadline, step = 0, 20, 0
        while step < min(deadline, STEPS):
            step += 1
            if returns[step] >= mark + 0.005:
                mark, deadline = returns[step], step + 20
        assert cut.steps[i] == step
        assert cut.reward[i] == pytest.approx(returns[step], abs=1e-12)
    assert {20, STEPS} < set(cut.steps)
    assert set(cut.status) == {ep.Status.TIME_LIMIT}
    with pytest.raises(ep.InputError, match="patience is 20"):
        ep.evaluate_actions("Walker-v0", bodies, actions, patience=20)


def test_float64_is_the_default_and_leaves_jax_as_it_was(population):
    assert population[2].reward.dtype == np.float64
    assert not jax.config.jax_enable_x64


def test_float32_has_the_same_distribution_and_no_bias(population):
    bodies, actions, exact = population
    rounded = ep.evaluate_actions("Walker-v0", bodies, actions, precision="float32")
    assert rounded.reward.dtype == np.float32
    differences = rounded.reward - exact.reward
    assert abs(differences.mean()) < 3 * differences.std() / np.sqrt(200)
    assert rounded.reward.std() == pytest.approx(exact.reward.std(), rel=0.05)
    assert differences.std() < exact.reward.std() / 4


def test_failures_are_statuses_and_spare_their_neighbours(population):
    bodies, actions, sound = population
    bodies, actions = bodies[:7].astype(float), actions[:7].copy()
    bodies[0] = 0
    bodies[1] = np.eye(5) * 3
    bodies[2] = 2
    bodies[3, 2, 2] = 2.5
    actions[4, 10] = np.nan
    actions[5][:, ~np.isin(bodies[5], (3, 4))] = np.nan  # no actuator reads these
    result = ep.evaluate_actions("Walker-v0", bodies, actions)
    assert [ep.Status(status).name for status in result.status] == [
        *["INVALID_BODY"] * 4, "NON_FINITE", "TIME_LIMIT", "TIME_LIMIT",
    ]  # fmt: skip
    assert result.steps.tolist() == [0, 0, 0, 0, 11, STEPS, STEPS]
    assert np.isnan(result.reward[:4]).all()
    assert result.reward[4] == pytest.approx(-3, abs=0.2)
    np.testing.assert_array_equal(result.reward[5:], sound.reward[5:7])


def test_the_sink_limit_ends_an_episode(population):
    bodies, actions, free = population
    limit = np.median(free.sink_depth)
    guarded = ep.evaluate_actions("Walker-v0", bodies, actions, max_sink_depth=limit)
    np.testing.assert_array_equal(guarded.status == ep.Status.SUNK, free.sink_depth > limit)


def test_recorded_actions_are_clipped_and_replay_exactly(population):
    bodies, actions, _ = population
    first = ep.evaluate_actions("Walker-v0", bodies[:3], 3 * actions[:3] - 2, record_actions=True)
    assert (first.actions.min(), first.actions.max()) == (0.6, 1.6)
    again = ep.evaluate_actions("Walker-v0", bodies[:3], first.actions[:, :STEPS])
    np.testing.assert_array_equal(again.reward, first.reward)


def test_actions_of_the_old_range_get_a_warning_and_an_offset(population):
    bodies, actions, sound = population
    warn_of_old_actions.cache_clear()
    with pytest.warns(UserWarning, match="action_offset=1"):
        ep.evaluate_actions("Walker-v0", bodies[:3], np.minimum(actions[:3] - 1, 0.6))
    mended = ep.evaluate_actions("Walker-v0", bodies[:3], actions[:3] - 1, action_offset=1)
    np.testing.assert_allclose(mended.reward, sound.reward[:3], atol=1e-6)


def test_energy_contact_and_displacement_measure_what_they_say(population):
    bodies, actions, result = population
    moves = abs(np.diff(np.clip(actions, 0.6, 1.6), axis=1, prepend=1)).sum(axis=1)
    ran = result.status == ep.Status.TIME_LIMIT
    expected = (moves * np.isin(bodies, (3, 4))).sum(axis=(1, 2))
    np.testing.assert_allclose(result.energy[ran], expected[ran])
    np.testing.assert_allclose(result.displacement[ran, 0], result.reward[ran], atol=1e-12)
    dropped = ep.evaluate_actions("Walker-v0", bodies[:16], actions[:16], offset=(0.5, 3.0))
    assert dropped.contact.max() == 0 < result.contact.min()  # a fall of 3 takes 78 steps
    starts = [r.final_centre[:16] - r.displacement[:16] for r in (dropped, result)]
    np.testing.assert_allclose(starts[0] - starts[1], np.tile([0.5, 3.0], (16, 1)))


def test_terrains_of_one_size_share_a_compilation_and_give_their_own_results(population):
    bodies, actions, sound = population

    def rewards(world):
        return ep.evaluate_actions("Walker-v0", bodies[:16], actions[:16], world=world).reward

    flat = ep.get_task("Walker-v0").world
    np.testing.assert_array_equal(rewards(flat), sound.reward[:16])
    bumpy = flat.copy()
    bumpy.add_from_array("wall", np.full((4, 1), ep.FIXED), 6, 1)
    with compilations() as compiled:
        assert np.mean(rewards(bumpy) != sound.reward[:16]) > 0.5
    assert not compiled


@dataclasses.dataclass(frozen=True)
class Watching:
    """Acts on every part of the view, and holds each action for three steps."""

    repeat = 3

    def start(self, params):
        return None

    def act(self, params, state, view, step):
        blocks = ep.observations.velocity, ep.observations.shape, ep.observations.floor(9)
        corners = view.robot.positions[view.corners.reshape(-1, 4)] - view.item.x
        seen = ep.observations.observe(blocks, view)[0]
        drive = corners[:, 0, 0] + corners[:, 2, 1] + (seen * np.cos(np.arange(len(seen)))).sum()
        return None, 1.1 + 0.3 * jax.numpy.sin(params + drive.reshape(5, 5))


def test_a_mirrored_episode_looks_like_the_plain_one_to_task_and_policy():
    # In mid-air, and without soft or rigid cells, the physics has no left or right.
    bodies = np.array(
        [[[3, 0, 0, 3, 3], [3, 3, 3, 3, 0], [3] * 5, [3, 3, 0, 0, 3], [3, 0, 0, 0, 3]]]
    )
    bodies[:, ::2] += bodies[:, ::2] > 0
    phases = np.random.default_rng(0).uniform(0, 6, bodies.shape)
    options = {"offset": (1.53, 0.22), "max_steps": 12, "record_actions": True}
    plain, mirrored = (
        ep.evaluate_policy("Pusher-v0", bodies, Watching(), phases, mirrored=flag, **options)
        for flag in (False, True)
    )
    used = (bodies > 0)[:, None]
    np.testing.assert_allclose(mirrored.actions * used, plain.actions * used, atol=1e-9)
    np.testing.assert_allclose(mirrored.final_centre, plain.final_centre, atol=1e-9)
    assert np.any(mirrored.final_centre != plain.final_centre)
    changes = np.any(np.diff(plain.actions[0, :12], axis=0), axis=(1, 2))
    assert np.flatnonzero(changes).tolist() == [2, 5, 8]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"offset": 1}, "two numbers"),
        ({"task": "walker"}, "Did you mean Walker-v0"),
        ({"task": "WingspanMaximizer-v0"}, "Did you mean WingspanMazimizer-v0"),
        ({"bodies": PINCHED}, r"body\[None\]"),
        ({"bodies": [PINCHED, PINCHED[1:]]}, "differ in shape"),
        ({"actions": np.ones((1, 3, 11))}, r"\(1, T, 5, 5\)"),
        ({"actions": np.ones((1, 0, 5, 5))}, r"\(1, T, 5, 5\)"),
        ({"backend": "gpu"}, "auto, native, jax"),
        ({"precision": "half"}, "float32, float64"),
        (
            {
                "task": "Carrier-v0",
                "bodies": np.full((1, 6, 6), 3),
                "actions": np.ones((1, 1, 6, 6)),
            },
            "does not fit.*'package'",
        ),
    ],
)
def test_bad_input_is_refused(changes, message):
    call = {"task": "Walker-v0", "bodies": PINCHED[None], "actions": np.ones((1, 3, 5, 5))}
    with pytest.raises(ep.InputError, match=message):
        ep.evaluate_actions(**call | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"spawn": (1.5, 1)}, "two whole cells"),
        ({"max_steps": 0}, "1 or more"),
        ({"world": "terrain.json"}, "EvoWorld.from_json"),
        ({"item": "ground"}, "not a moving object"),
        ({"reward": lambda before, after: after.robot.centre}, "one number"),
    ],
)
def test_a_bad_task_is_refused(changes, message):
    with pytest.raises(ep.InputError, match=message):
        ep.evaluate_actions(
            dataclasses.replace(ep.get_task("Walker-v0"), **changes),
            PINCHED[None],
            np.ones((1, 1, 5, 5)),
        )
