"""The EvoGym paper's experiments, its folders, and policies from Stable-Baselines3."""

import math
from pathlib import Path

import jax
import numpy as np
import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_physics import gym
from evogym_search import trees
from evogym_search.cli import main
from evogym_search.config import parse_config
from evogym_search.config.composing import compose
from evogym_search.controllers.player import Player
from evogym_search.experiment.assembly import build_experiment
from evogym_search.files.inputs import Inputs
from evogym_search.run.state import SearchState
from helpers import PINCHED
from run_helpers import SHORT_LESSONS, SMALL, rows

pytestmark = pytest.mark.usefixtures("native")


def experiment_of(name):
    settings = parse_config(compose([f"experiment={name}"]), {"precision": "float64"})
    return build_experiment(settings, Inputs(None))


def bred(experiment, state, generations):
    """With the likeness to one body for a fitness."""
    blank, history = experiment.scorer.blank_evaluation((5, 5)), []
    while len(history) < generations and state.individuals < 250:
        asked = experiment.strategy.ask(np.random.default_rng(state.generations))
        bodies = experiment.space.decode(asked.genomes)
        likeness = (bodies == np.where(np.indices((5, 5))[0] < 2, 3, 4)).sum(axis=(1, 2)) + 0.0
        measures = trees.take(blank, np.zeros(len(bodies), int))
        measures = measures._replace(fitness=likeness, reward=likeness, bodies=bodies)
        experiment.strategy.tell(scored := state.numbered(asked.genomes, measures), measures)
        state.record(scored, measures)
        history.append(scored)
    return history


@pytest.mark.parametrize("name", ["paper_ga", "paper_cppn_neat"])
def test_250_new_valid_bodies_improve_and_a_saved_strategy_goes_on_alike(name):
    first, second, state = experiment_of(name), experiment_of(name), SearchState()
    begun = bred(first, state, 4)
    second.strategy.load(trees.nest(trees.flatten(first.strategy.save())))
    resumed = bred(second, SearchState(**vars(state)), 2)
    history = begun + bred(first, state, 100)
    jax.tree.map(np.testing.assert_array_equal, resumed, history[4:6])

    bodies = np.concatenate([scored.bodies for scored in history])
    assert len(np.unique(bodies, axis=0)) == len(bodies) == 250
    assert all(ep.is_connected(body) and ep.has_actuator(body) for body in bodies)
    assert history[-2].fitness.mean() > history[0].fitness.mean() + 3
    if name == "paper_ga":
        trained = np.cumsum([scored.size for scored in history])
        survivors = [max(2, math.ceil(25 * 0.6 * (250 - n - 1) / 249)) for n in trained[:-2]]
        assert [scored.size for scored in history[1:-1]] == [25 - n for n in survivors]
    else:
        grown = first.strategy.metrics()
        assert grown["nodes"] > 5
        assert grown["species"] > 1


def test_the_papers_ppo_spends_1001_updates_of_4_by_128_steps():
    config = parse_config(compose(["experiment=paper_ga"]))
    assert config.learner["steps"] == 1001 * config.learner["envs"] * config.learner["decisions"]
    assert (config.learner["envs"], config.controller["repeat"], config.population) == (4, 1, 25)


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    run = tmp_path_factory.mktemp("paper") / "run"
    with pytest.raises(SystemExit) as stop:
        main(["experiment=paper_ga", *SMALL, *SHORT_LESSONS, "max_bodies=14", f"run_dir={run}"])
    assert stop.value.code == 0
    return run


def test_a_bodys_fitness_is_the_best_test_of_its_mean_action(paper):
    tests = rows(paper / "learning.csv")
    robots = rows(paper / "individuals.csv")
    assert len(robots) == 14
    for robot in robots:
        own = [float(row["test_reward"]) for row in tests if row["id"] == robot["id"]]
        assert len(own) == 8
        assert float(robot["fitness"]) == max(own)


def test_a_run_goes_out_in_the_authors_folders(cli, paper):
    assert cli("export", paper, "out", "--generations").code == 0
    assert "POP_SIZE: 8\nSTRUCTURE_SHAPE: 5 5\n" in Path("out/metadata.txt").read_text()
    fitness = {row["body"]: row["fitness"] for row in rows(paper / "individuals.csv")}
    lines = [x.split("\t\t") for x in Path("out/generation_1/output.txt").read_text().splitlines()]
    assert len(lines) == 8  # with its survivors
    for label, score in lines:
        body, links = np.load(f"out/generation_1/structure/{label}.npz").values()
        assert float(score) == float(fitness[es.text.body_text(body)])
        np.testing.assert_array_equal(links, ep.get_full_connectivity(body))
        policy = Player.load(f"out/generation_1/controller/{label}.npz")
        np.testing.assert_array_equal(policy.arrays["body"], body)
    assert "not an empty folder" in cli("export", paper, "out", "--generations").err


def state_dict(inputs, outputs):
    rng, arrays = np.random.default_rng(0), {"log_std": np.zeros(outputs)}
    layers = {"mlp_extractor.policy_net.0": (6, inputs), "mlp_extractor.policy_net.2": (5, 6)}
    for name, shape in (layers | {"action_net": (outputs, 5)}).items():
        arrays[f"{name}.weight"] = rng.normal(0, 0.4, shape).astype(np.float32)
        arrays[f"{name}.bias"] = rng.normal(0.5, 0.4, shape[0]).astype(np.float32)
    moments = {"obs_mean": rng.normal(0, 0.1, inputs), "obs_var": rng.uniform(0.1, 1, inputs)}
    return arrays | jax.tree.map(np.float32, moments)


def test_an_imported_policy_acts_as_it_did_in_stable_baselines3(cli):
    env = gym.make("UpStepper-v0", body=PINCHED)  # whose shape is amid its observation
    weights = state_dict(*env.observation_space.shape, *env.action_space.shape)
    np.savez("weights.npz", **weights)
    np.savez("robot.npz", PINCHED)
    settings = "robot=robot.npz", "task=UpStepper-v0", "episode_steps=10", "champion.held_out=0"
    assert cli("import-policy", "weights.npz", "champion.npz", *settings).code == 0

    champion, values = es.load_champion("champion.npz"), env.reset()[0]
    policy = champion.policy()
    for step, recorded in enumerate(champion.actions):
        ours = policy(values)
        if step > 0:  # before the robot has moved, its angle is rounding noise
            np.testing.assert_allclose(ours, recorded, atol=1e-9)
        values = np.clip(
            (values - weights["obs_mean"]) / np.sqrt(weights["obs_var"] + 1e-8), -10, 10
        )
        for name in "mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2":
            values = np.tanh(weights[f"{name}.weight"] @ values + weights[f"{name}.bias"])
        theirs = np.clip(
            weights["action_net.weight"] @ values + weights["action_net.bias"], 0.6, 1.6
        )
        np.testing.assert_allclose(ours, theirs, atol=1e-6)  # the variance is summed in float32
        values = env.step(recorded)[0]

    np.savez("small.npz", **state_dict(7, 3))
    np.savez("broken.npz", **weights | {"action_net.bias": np.full(3, np.nan)})
    for given, cause in {
        "small.npz": "for another body or task",
        "broken.npz": "do not fit",
        "robot.npz": "it lacks",
        "model.zip": "pickles, which we never load",
    }.items():
        assert cause in cli("import-policy", given, "new.npz", *settings).err
    assert not Path("new.npz").exists()
    assert "name a new .npz" in cli("import-policy", "weights.npz", "champion.npz", *settings).err
