import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import evogym_physics as ep
from evogym_physics import gym
from evogym_physics.gym.episodes import CompiledEpisodes
from evogym_physics.tasks.actions import warn_of_old_actions

pytestmark = [
    pytest.mark.usefixtures("native"),
    pytest.mark.filterwarnings("ignore:.*symmetric and normalized"),  # the range is EvoGym's
]

CASES = Path(__file__).parents[2] / "cases"
BODY = np.pad([[3, 0], [4, 3]], ((3, 0), (0, 3)))  # 5 × 5, to share the cases' compilation
REST = np.ones(3)


def play(name, **options):
    case = json.loads((CASES / f"{name}.json").read_text())
    env = gym.make(case["task"], body=case["body"], **options)
    env.reset()
    return env, case, [env.step(action) for action in case["actions"]]


@pytest.mark.parametrize("task_id", ["Walker-v0", "BidirectionalWalker-v0"])
def test_check_env(task_id):
    env = gym.make(task_id, body=BODY, render_mode="rgb_array")
    check_env(env)
    assert env.action_space == gym.spaces.Box(0.6, 1.6, (3,), np.float64)
    assert env.spec.max_episode_steps == ep.get_task(task_id).max_steps


def test_it_earns_evogyms_return_and_both_flags_can_hold_at_once():
    env, case, steps = play("walker_finisher", max_episode_steps=400)
    assert sum(step[1] for step in steps) == pytest.approx(case["evogym"]["reward"], abs=1e-6)
    assert [step[2:4] for step in steps] == [(False, False)] * 399 + [(True, True)]
    assert env.status is ep.Status.END_RULE
    assert not jax.config.jax_enable_x64


def test_instability_terminates_and_the_episode_then_stays_frozen():
    env, case, steps = play("unstable")
    assert steps[-1][1:] == (-3, True, False, {})
    observation, *others = env.step(case["actions"][0])
    np.testing.assert_array_equal(observation, steps[-2][0])
    assert others == [0, True, False, {}]


@pytest.mark.parametrize("task_id", ["Walker-v0", "Pusher-v1"])
def test_the_direct_call_and_the_compiled_one_step_to_the_same_bits(task_id):
    body = np.pad([[0, 1, 3], [4, 0, 3], [3, 2, 1]], ((2, 0), (0, 2)))  # with a pinch
    envs = [gym.make(task_id, body=body) for _ in range(2)]
    options = {"connections": None, "max_steps": 99, "constants": None, "precision": "float64"}
    envs[1]._episodes = CompiledEpisodes(envs[1].task, body, backend="native", **options)
    for env in envs:
        env.reset()
    for action in np.random.default_rng(0).uniform(0.5, 1.7, (80, 4)):
        direct, compiled = (np.append(*env.step(action)[:2]) for env in envs)
        np.testing.assert_allclose(direct, compiled, rtol=0, atol=1e-13)  # sums in another order
    np.testing.assert_array_equal(*(env.positions for env in envs))
    np.testing.assert_array_equal(*(env.vel_at_time(40) for env in envs))


def test_an_action_may_have_any_shape_of_the_right_size():
    env, seen = gym.make("Walker-v0", body=BODY), []
    for shape in (3,), (1, 3), (3, 1):
        env.reset()
        seen.append(env.step(np.reshape([1.5, 0.7, 1.2], shape))[0].tolist())
    assert seen[0] == seen[1] == seen[2]


def test_a_cut_link_gives_a_point_more_in_evogyms_order():
    env = gym.make("Walker-v0", body=np.full((2, 2), 3), connections=[[0, 0, 1], [1, 2, 3]])
    assert env.observation_space == gym.spaces.Box(-100, 100, (2 + 2 * 10,), np.float64)
    cells = np.array([[0, 1, 0, 1, 2, 2, 0, 1, 1, 2], [2, 2, 1, 1, 2, 1, 0, 0, 0, 0]])
    offsets = 0.1 * (cells - cells.mean(axis=1, keepdims=True))
    np.testing.assert_allclose(env.reset()[0], [0, 0, *offsets.ravel()], atol=1e-12)


def test_a_seed_fixes_the_draws_and_later_resets_go_on_from_it():
    env = gym.make("BidirectionalWalker-v0", body=BODY)

    def first_goals(seed):
        return [env.reset(seed=None if n else seed)[0][-2] for n in range(5)]

    assert first_goals(1) == first_goals(1) != first_goals(2)
    assert len(set(first_goals(1))) > 1


def test_a_new_task_and_body_compile_nothing(caplog):
    with jax.log_compiles():
        env = gym.make("Hurdler-v0", body=np.full((2, 7), 4), max_episode_steps=1)
        env.reset()
        assert env.step(np.ones(14))[2:4] == (False, True)
    assert "Compiling" not in caplog.text


def test_an_evogym_script_runs(monkeypatch):
    class Doubled(gym.RewardWrapper):
        def reward(self, reward):
            return 2 * reward

    body, connections = ep.sample_robot((5, 5), rng=np.random.default_rng(0))
    options = {"render_mode": "img", "render_options": {"hide_grid": False, "verbose": False}}
    env = gym.make("Walker-v0", body=body.astype(float), connections=connections, **options)
    env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(Doubled(env), 1))
    env.reset()
    first = env.render()
    _, reward, _, truncated, info = env.step(np.full(env.action_space.shape, 1.6))
    assert truncated
    assert info["episode"]["r"] == reward
    assert (first.shape, first.dtype) == ((300, 600, 3), np.uint8)
    assert (env.render() != first).any()
    monkeypatch.setitem(sys.modules, "tkinter", None)
    with pytest.warns(UserWarning, match="no window.*python3-tk"):
        gym.make("Walker-v0", body=body, render_mode="human")


def test_the_bare_ids_are_left_to_evogym(monkeypatch):
    assert not set(ep.TASK_IDS) & set(gymnasium.registry)
    assert {f"evogym_physics/{task_id}" for task_id in ep.TASK_IDS} <= set(gymnasium.registry)
    theirs = gymnasium.envs.registration.EnvSpec("Walker-v0", entry_point="absent:Env")
    monkeypatch.setitem(gymnasium.registry, "Walker-v0", theirs)
    assert isinstance(gym.make("Walker-v0", body=BODY), gym.TaskEnv)
    assert gym.make("CartPole-v1").spec.id == "CartPole-v1"


def test_gymnasiums_own_make_can_lengthen_an_episode():
    env = gymnasium.make("evogym_physics/Walker-v0", body=BODY, max_episode_steps=502)
    env.reset()
    assert [env.step(REST)[3] for _ in range(502)] == [False] * 501 + [True]


def test_an_offset_moves_the_actions_and_their_space():
    plain, old = (gym.make("Walker-v0", body=BODY, action_offset=offset) for offset in (0, 1))
    assert old.action_space == gym.spaces.Box(-0.4, 0.6, (3,), np.float64)
    plain.reset(), old.reset()
    np.testing.assert_array_equal(old.step([0.5, -0.25, 2])[0], plain.step([1.5, 0.75, 1.6])[0])


@pytest.mark.parametrize("limit", [12, 500], ids=["it ends", "a reset ends it"])
def test_an_episode_that_only_clips_low_warns_once(limit, recwarn):
    def warnings_after(actions, **options):
        env = gym.make("Walker-v0", body=BODY, max_episode_steps=limit, **options)
        env.reset()
        for action in actions:
            env.step(np.full(3, action, np.float32))
        if limit > len(actions):
            env.reset()
        return sum("action_offset=1" in str(warning.message) for warning in recwarn)

    warn_of_old_actions.cache_clear()
    old = np.linspace(-0.4, 0.6, 12)
    assert warnings_after(old, action_offset=1) == warnings_after([0.7, *old[1:]]) == 0
    assert warnings_after(old) == warnings_after(old) == 1


def test_misuse_is_named():
    env = gym.make("Walker-v0", body=BODY)
    with pytest.raises(gymnasium.error.ResetNeeded, match=r"reset\(\) first"):
        env.step(REST)
    env.reset()
    with pytest.raises(ep.InputError, match=r"shape \(\).*\(3,\)"):
        env.step(1.0)
    with pytest.raises(ep.InputError, match="Did you mean Walker-v0"):
        gym.make("Walkr-v0", body=BODY)
    with pytest.raises(ep.InputError, match="body="):
        gym.make("Walker-v0")
    for option in ("render_mode", "max_episode_steps", "action_offset", "precision", "backend"):
        with pytest.raises(ep.InputError, match=option):
            gym.make("Walker-v0", body=BODY, **{option: "wrong"})


def test_gymnasium_is_optional():
    script = (
        "import sys; sys.modules['gymnasium'] = None\n"
        "import evogym_physics; print('imported')\n"
        "from evogym_physics import gym"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "imported\n"
    assert "evogym-search[gym]" in result.stderr.splitlines()[-1]
