import gymnasium
import numpy as np
import pytest

import evogym_physics as ep
from evogym_physics import gym
from evogym_physics.tasks.actions import warn_of_old_actions

pytestmark = pytest.mark.usefixtures("native")

BODIES = np.array([[[3, 0], [4, 3]], [[1, 4], [2, 3]], [[0, 0], [0, 3]]])


def assert_alike(found, wanted, atol):
    """A package that falls straight has an angle that is rounding noise, of either sign."""
    np.testing.assert_allclose(np.delete(found, 6), np.delete(wanted, 6), atol=atol)
    assert abs(np.sin([found[6], wanted[6]])).max() < 0.005


def test_members_equal_single_environments_through_autoresets():
    options = {"max_episode_steps": 3, "render_mode": "rgb_array"}
    batch = gym.make_vec("Catcher-v0", bodies=BODIES, **options)
    singles = [gym.make("Catcher-v0", body=body, **options) for body in BODIES]
    assert batch.metadata["autoreset_mode"] is gym.vector.AutoresetMode.NEXT_STEP
    first, _ = batch.reset(seed=5)
    for member, env in enumerate(singles):
        own = first[member, batch.observation_mask[member]]
        assert_alike(own, env.reset(seed=5 + member)[0], atol=1e-12)

    rng, has_ended = np.random.default_rng(0), np.zeros(3, bool)
    for step in range(9):
        actions = np.where(batch.action_mask, rng.uniform(0.6, 1.6, (3, 4)), np.nan)
        if step == 1:
            actions[1] = np.nan  # ends one member early, so that the resets are staggered
        observations, rewards, terminated, truncated, _ = batch.step(actions)
        assert observations in batch.observation_space
        assert not observations[~batch.observation_mask].any()
        assert terminated.tolist() == [False, step == 1, False]
        for member, env in enumerate(singles):
            if has_ended[member]:
                observation, *expected = env.reset()[0], 0, False, False
            else:
                observation, *expected, _ = env.step(actions[member, batch.action_mask[member]])
            own = observations[member, batch.observation_mask[member]]
            assert_alike(own, observation, atol=1e-9)
            assert rewards[member] == pytest.approx(expected[0], abs=1e-9)
            assert [terminated[member], truncated[member]] == expected[1:]
        has_ended = terminated | truncated
    np.testing.assert_array_equal(batch.render(), [env.render() for env in singles])


@pytest.mark.parametrize("mode", ["SameStep", "Disabled"])
def test_the_other_autoreset_modes_equal_gymnasiums_own(mode, monkeypatch):
    monkeypatch.setattr("evogym_physics.gym.episodes.has_kernel", lambda: False)  # the same noise
    options = {"body": BODIES[0], "max_episode_steps": 3, "action_offset": 1}
    ours = gym.make_vec("Catcher-v0", 3, autoreset_mode=mode, **options)
    makers = [lambda: gym.make("Catcher-v0", **options)] * 3
    theirs = gym.vector.SyncVectorEnv(makers, autoreset_mode=mode)
    assert ours.action_space == theirs.action_space
    ours.reset(seed=1), theirs.reset(seed=1)
    for step, actions in enumerate(np.random.default_rng(0).uniform(-0.4, 0.6, (7, 3, 3))):
        actions[1] = np.nan if step == 1 else actions[1]
        (*found, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        ended = expected[2] | expected[3]
        assert ((ours.statuses != ep.Status.RUNNING) == ended).all()
        assert info.keys() == their_info.keys()
        if "final_obs" in info:
            found += list(info["final_obs"][info["_final_obs"]])
            expected += list(their_info["final_obs"][ended])
        elif ended.any():
            found.append(ours.reset(options={"reset_mask": ended})[0])
            expected.append(theirs.reset(options={"reset_mask": ended})[0])
        for value, wanted in zip(found, expected, strict=True):
            np.testing.assert_allclose(value, wanted, atol=1e-9)


def test_a_member_whose_actions_all_clip_low_warns():
    warn_of_old_actions.cache_clear()
    batch = gym.make_vec("Catcher-v0", bodies=BODIES, max_episode_steps=1)
    batch.reset()
    with pytest.warns(UserWarning, match="action_offset=1"):
        batch.step([[1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 1, 0.2]])


def test_copies_have_their_bodys_own_spaces_and_their_own_draws():
    batch = gymnasium.make_vec("evogym_physics/Catcher-v0", 3, body=BODIES[0])
    single = gym.make("Catcher-v0", body=BODIES[0])
    assert isinstance(batch, gym.TaskVectorEnv)
    assert batch.single_observation_space == single.observation_space
    assert batch.single_action_space == single.action_space
    observations, _ = batch.reset(seed=[1, 2, 1])
    assert (observations[0] == observations[2]).all()
    assert (observations[0] != observations[1]).any()


def test_gymnasiums_own_vectorization_is_still_there():
    batch = gym.make_vec("Catcher-v0", 2, vectorization_mode="sync", body=BODIES[0])
    assert isinstance(batch, gym.vector.SyncVectorEnv)
    assert batch.reset(seed=0)[0] in batch.observation_space


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either body="),
        ({"body": BODIES[0], "bodies": BODIES}, "either body="),
        ({"body": BODIES[0], "num_envs": 0}, "num_envs is 0"),
        ({"bodies": BODIES, "num_envs": 2}, "3 bodies"),
        ({"bodies": [[[3]], [[3, 3]]]}, "one shape"),
        ({"bodies": [[[3]], [[1]]]}, "body 1"),
        ({"bodies": BODIES, "connections": [[0], [1]]}, "connections"),
        ({"bodies": BODIES, "autoreset_mode": "same"}, "'SameStep'"),
    ],
)
def test_bad_batches_are_refused(options, cause):
    with pytest.raises(ep.InputError, match=cause):
        gym.make_vec("Catcher-v0", **options)


def test_misuse_is_named():
    batch = gym.make_vec("Catcher-v0", bodies=BODIES)
    with pytest.raises(ep.InputError, match=r"reset\(\) first"):
        batch.step(np.ones((3, 4)))
    with pytest.raises(ep.InputError, match="3 of them"):
        batch.reset(seed=[1, 2])
    with pytest.raises(ep.InputError, match="3 truth values"):
        batch.reset(options={"reset_mask": [0, 2]})
    batch.reset()
    with pytest.raises(ep.InputError, match=r"\(3, 4\)"):
        batch.step(np.ones(4))
