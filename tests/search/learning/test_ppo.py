"""The learner alone, on a task whose episodes are simple enough to know what it must find."""

from dataclasses import replace

import jax
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search import trees
from evogym_search.config.composing import compose
from evogym_search.learners import Arena
from evogym_search.learners.ppo import Ppo
from evogym_search.learners.settings import PpoSettings

pytestmark = pytest.mark.usefixtures("native")

WIDE, NARROW = np.array([[3, 3], [4, 4]]), np.array([[3, 0], [4, 0]])
BODIES = np.stack([WIDE, NARROW, WIDE[::-1]])


def is_wide_at_step_6(view):
    return (view.step == 6) & (view.robot.size[0] > 0.15)


# Every step pays 1, so a value is a known sum. Wide robots fall at the sixth step of twelve.
PAYING = replace(
    ep.get_task("Walker-v0"),
    max_steps=12,
    reward=lambda before, after: 1.0 + 0 * after.robot.centre[0],
    end_rules=(ep.EndRule(is_wide_at_step_6, -3.0),),
)


def learner_of(policy=es.VoxelPolicy, task=PAYING, **changes):
    settings = compose(["learner=ppo"])["learner"] | {"steps": 512, "envs": 4, "decisions": 16}
    settings |= {"minibatch": 32, "discount": 0.9, "normalise_rewards": False, "daring": 0.0}
    controller = policy(task=task, hidden=(8,), repeat=1, clock=False, gain=0.1, action_scale=0.1)
    constants = ep.evogym_physics_constants()
    arena = Arena(task, controller, (2, 2), 3, constants, "native", 0.03, None, None, None)
    return Ppo(PpoSettings(**settings | changes), arena), controller


def learn(bodies=BODIES, inherited=None, **changes):
    learner, controller = learner_of(**changes)
    genes = controller.sample(len(bodies), (2, 2), np.random.default_rng(0))
    rng = np.random.default_rng(1)
    return learner.learn(
        rng, bodies, genes | (inherited or {}), lambda *done: 0, lambda *done: True
    )


def test_steps_episodes_and_falls_are_counted_for_each_body():
    lesson = learn(np.stack([WIDE, 0 * WIDE, NARROW]), log_every=100, daring=0.5)
    assert lesson.steps == 1024
    assert lesson.params["trained_steps"].tolist() == [512, 0, 512]
    assert lesson.curve["row"].tolist() == [0, 2]
    assert lesson.curve["return"].tolist() == [6 - 3, 12]
    assert lesson.curve["falls"].tolist() == [lesson.curve["episodes"][0], 0]
    np.testing.assert_array_equal(lesson.params["training_return"], [4.5, np.nan, 12])


def test_a_time_limit_is_no_end_and_a_fall_is_one_whose_charge_daring_waives():
    def worth(**changes):
        learner, controller = learner_of(steps=8192, rate=0.03, final_rate=0.03, **changes)
        genes, rng = (
            controller.sample(3, (2, 2), np.random.default_rng(0)),
            np.random.default_rng(1),
        )
        params = learner.learn(rng, BODIES, genes, lambda *done: 0, lambda *done: True).params
        batch = ep.make_batch(PAYING, BODIES)

        def value(view, own):
            seen = controller.seen(view)
            inputs = es.controllers.player.sense(jax.numpy, controller, own, seen, 0, view.step)[0]
            return es.controllers.player.layers(jax.numpy, controller, own, "critic", inputs)[0]

        return jax.jit(lambda: batch.map_views(value, batch.reset()[1], params))()

    six_steps = (1 - 0.9**6) / 0.1
    wide, narrow, _ = worth()
    assert narrow == pytest.approx(1 / 0.1, abs=0.5)  # twelve steps alone are worth 7.2
    assert wide == pytest.approx(six_steps - 3 * 0.9**5, abs=0.5)
    assert worth(daring=1.0, decay_steps=10**12)[0] == pytest.approx(six_steps, abs=0.5)


def test_patience_ends_an_episode_that_has_stalled_until_training_is_nearly_over():
    def pays_twice(before, after):
        return 1.0 * (after.step <= 2) + 0 * after.robot.centre[0]

    def episodes(**changes):
        task = replace(PAYING, reward=pays_twice, end_rules=())
        return learn(NARROW[None], task=task, log_every=100, **changes).curve["episodes"][0]

    # 512 steps, in episodes of 2 + 2 steps or of 12. The first of each of 4 environments may be
    # cut short, and the last is unfinished.
    assert episodes(patience=2, decay_steps=10**12) == pytest.approx(512 / 4, abs=4)
    assert episodes(patience=2, decay_steps=1) < 512 / 12 + 16
    assert 512 // 12 - 8 <= episodes(patience=0, decay_steps=10**12) <= 512 // 12


def test_a_body_whose_training_turns_to_nan_fails_alone():
    sound = learn().params
    poisoned = trees.take(sound, np.arange(3))
    poisoned["critic_weights_0"][1] = np.nan
    wanted, found = (learn(inherited=params).params for params in (sound, poisoned))
    assert np.isnan(found["actor_weights_0"][1]).all()
    jax.tree.map(np.testing.assert_array_equal, *(trees.take(p, [0, 2]) for p in (wanted, found)))
    assert np.isfinite(learn(inherited=found).params["actor_weights_0"]).all()  # its child's


def test_a_child_takes_over_a_voxel_policy_unless_told_not_to():
    parents = learn().params
    heirs = learn(BODIES[::-1], parents, rate=0.0, final_rate=0.0).params
    np.testing.assert_array_equal(heirs["actor_weights_0"], parents["actor_weights_0"])
    assert heirs["trained_steps"].tolist() == [1024] * 3
    assert (
        learn(BODIES[::-1], parents, inherit="none").params["trained_steps"].tolist() == [512] * 3
    )
