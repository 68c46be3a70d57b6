"""recipe=learn through the command line, and what becomes of its champion."""

import json
import math
import re
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_physics import compat, gym
from evogym_search.cli import main
from evogym_search.run import supervisor
from helpers import PINCHED
from run_helpers import SHORT_LESSONS, SMALL, outcome, rows, summary

pytestmark = pytest.mark.usefixtures("native")

LEARN = "recipe=learn", *SMALL, *SHORT_LESSONS
RACE = *LEARN, "generations=8", "race.bodies=4", "race.share=0.75", "race.alone=0.3"


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    run = tmp_path_factory.mktemp("learned") / "run"
    with pytest.raises(SystemExit) as stop:
        main([*RACE, "pictures=true", f"run_dir={run}"])
    assert stop.value.code == 0
    return run


def test_the_best_bodies_of_a_search_race_and_their_steps_count(raced):
    metrics, robots = rows(raced / "metrics.csv"), rows(raced / "individuals.csv")
    assert [row["phase"] for row in metrics] == ["search"] * 2 + ["race"] * 6
    entrants = [[r for r in robots if r["generation"] == str(g)] for g in range(2, 8)]
    assert list(map(len, entrants)) == [4, 4, 4, 2, 2, 1]
    scouts = [robot for robot in robots if robot["operator"] != "training"]
    assert entrants[0][0]["body"] == max(scouts, key=lambda r: float(r["fitness"]))["body"]
    played = sum(int(robot["steps"]) for robot in robots)
    trained = {row["body"]: int(row["policy_steps"]) for row in rows(raced / "learning.csv")}
    assert summary(raced)["env_steps"] == played + sum(trained.values())
    # An episode that ends within a held action leaves a few of a lesson's steps untaken.
    assert sorted(math.ceil(steps / 512) for steps in trained.values()) == [3, 3, 5, 6]
    assert (raced / "champion.gif").exists()


def test_a_run_that_dies_within_a_lesson_resumes_to_the_same_end(cli, raced, monkeypatch):
    class KilledError(BaseException):
        pass

    def save_and_die(*arguments, save=supervisor.save_lesson):
        save(*arguments)
        if arguments[2]["state"]["generations"] == 5:
            raise KilledError

    with monkeypatch.context() as patch:
        patch.setattr(supervisor, "save_lesson", save_and_die)
        with pytest.raises(KilledError):
            main([*RACE, "run_dir=run"])
    with np.load(max(Path("run/checkpoints").iterdir())) as saved:
        assert saved["learner/current/steps"] == 2 * 256
    assert cli("resume", "run").code == 0
    assert outcome("run") == outcome(raced)
    assert rows("run/learning.csv") == rows(raced / "learning.csv")


def test_a_budget_of_steps_ends_a_lesson_and_a_given_body_learns_to_walk(cli):
    np.savez("robot.npz", np.array([[3] * 5] * 2 + [[3, 3, 0, 3, 3]] * 3))
    settings = "race.share=0", "population=4", "strategy=ga", "robot=robot.npz"
    long_lesson = "learner.steps=1000000", "learner.log_every=16", "max_steps=40000"
    assert cli(*LEARN, *settings, *long_lesson, "checkpoint_seconds=60", "run_dir=run").code == 0
    assert 40000 <= summary("run")["env_steps"] < 40000 + 4 * 16 * 128 + 4 * 40
    returns = np.array([float(row["return"]) for row in rows("run/learning.csv")]).reshape(-1, 4)
    assert np.all(returns[-1] > returns[0])


def test_a_scout_meets_no_target_and_a_lone_lesson_decays_and_counts_its_episodes(cli):
    assert cli(*RACE, "target_reward=-9", "run_dir=met").code == 0
    assert [row["phase"] for row in rows("met/metrics.csv")] == ["search", "search", "race"]
    assert "No robot has learned" in cli(*RACE, "generations=1").out

    alone = "race.share=1", "generations=1", "strategy=cppn_neat", "learner.log_every=1"
    assert cli(*RACE, *alone, "run_dir=run").code == 0
    ceiling = es.load_champion("run").params["log_std"].max()
    assert ceiling == pytest.approx(-1.2 / 2)  # the last of four updates begins at 3/4
    trained = sum(int(row["episodes"]) for row in rows("run/learning.csv"))
    assert summary("run")["episodes"] == 4 + trained > 4


def play(policy, env):
    observation, total, is_over = env.reset()[0], 0, False
    while not is_over:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, is_over = total + reward, terminated or truncated
    return total


def test_the_policy_is_a_plain_function_for_a_gymnasium_loop(raced):
    champion = es.load_champion(raced)
    assert np.abs(champion.params["actor_biases_2"]).max() > 0
    policy, env = champion.policy(), gym.make("Walker-v0", body=champion.body)
    env = gymnasium.wrappers.TimeLimit(env, 40)
    assert play(policy, env) == pytest.approx(champion.reward, abs=1e-9)
    policy.reset()
    assert play(policy, env) == pytest.approx(champion.reward, abs=1e-9)
    with pytest.raises(ValueError, match="another body"):
        policy(np.zeros(3))


@pytest.mark.usefixtures("undoing_install")
def test_the_exported_player_earns_the_same_as_an_evogym_script(cli, raced, capsys):
    assert cli("export", raced, "out").code == 0
    assert not re.search("import jax|evogym_", Path("out/player.py").read_text())
    compat.install()
    player = runpy.run_path("out/player.py", run_name="__main__")["Player"]
    assert (
        f"a reward of {es.load_champion(raced).reward:.4f} in 40 steps" in capsys.readouterr().out
    )
    with pytest.raises(ValueError, match="newer"):
        player(player.load("out/policy.npz").arrays | {"format_version": 2})


def test_it_is_evaluated_and_reported_like_any_champion(cli, raced):
    scores = json.loads(cli("evaluate", raced, "--json").out)
    assert scores["reward"] == summary(raced)["champion"]["reward"]
    assert cli("report", raced, "--output", "report.html").code == 0
    assert "learning curve" in Path("report.html").read_text().lower()


def test_another_run_goes_on_from_its_policies_but_not_with_another_body(cli, raced):
    start = f"start_from={raced / 'champion.npz'}"
    assert cli(*RACE, start, "generations=1", "run_dir=more").code == 0
    before, after = (es.load_champion(run).params["trained_steps"] for run in (raced, "more"))
    assert after == pytest.approx(before + 512, abs=3)
    np.savez("robot.npz", PINCHED)
    refused = cli(*RACE, start, "robot=robot.npz", "run_dir=other")
    assert "for another body" in refused.err
    assert not Path("other").exists()


def test_one_policy_for_all_bodies_learns_in_a_users_world_with_contractile_cells(cli):
    world = ep.EvoWorld()
    world.add_from_array("ground", np.full((1, 30), ep.FIXED), 0, 0)
    world.to_json("world.json")
    shared = "controller=voxel_policy", "learner.inherit=shared", "race.share=0", "strategy=ga"
    body = "body.grid=[2,2]", "body.palette=[soft,contractile]", "world=world.json"
    assert cli(*LEARN, *shared, *body, "generations=2", "run_dir=run").code == 0
    params = es.load_population("run").params
    latest = params["trained_steps"] == 2 * 8 * 512
    assert latest.sum() > 1
    assert np.ptp(params["actor_weights_0"][latest], axis=0).max() == 0
    assert params["log_std"].shape[1:] == (2,)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["learner.minibatch=5"], "learner.minibatch is 5, which does not divide the 32"),
        (["learner.rate=-1"], "learner.rate"),
        (["learner.inherit=shared"], "controller=voxel_policy"),
        (["controller=oscillator"], "controller=body_policy"),
        (["controller.hidden=[]"], "controller.hidden"),
        (["learner.envs=65536", "learner.decisions=65536"], "Give up to"),
        (["learner.inherit=none"], "race.share=0"),
        (["polish.share=0.5"], "polish.share=0"),
    ],
)
def test_bad_settings_are_refused_by_name_and_nothing_is_written(cli, settings, cause):
    result = cli(*RACE, *settings)
    assert (result.code, cause in result.err) == (2, True), result.err
    assert not list(Path().iterdir())


def test_a_network_needs_a_learner_and_a_gait_is_no_policy(cli):
    assert "learner=ppo" in cli(*SMALL, "controller=body_policy").err
    np.savez("robot.npz", PINCHED)
    assert "recipe=learn" in cli("train-controllers", "robot.npz", "recipe=learn").err
    with pytest.raises(ep.InputError, match="no learned policy"):
        es.load_champion(Path(__file__).parents[1] / "run_version_1").policy()
