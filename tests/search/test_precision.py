"""A search runs in fast precision where that pays, and all that it reports is float64."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import evogym_search as es
from evogym_search.config import parse_config
from evogym_search.config.composing import compose
from evogym_search.experiment.assembly import build_experiment
from evogym_search.files.inputs import Inputs
from evogym_search.run.final import choose_champion
from evogym_search.run.generation import run_generation
from evogym_search.run.state import SearchState
from run_helpers import SMALL, outcome, rows, summary

pytestmark = pytest.mark.usefixtures("native")

WIDE = *SMALL, "population=32"


@pytest.fixture(autouse=True)
def few_threads(monkeypatch):
    """With many, float64 is the faster for so small a population."""
    monkeypatch.setenv("EVOGYM_THREADS", "1")


def experiment_of(*choices, **settings):
    small = {"population": 8, "episode_steps": 40, "precision": "fast"}
    return build_experiment(parse_config(compose(list(choices)), small | settings), Inputs())


def test_a_search_is_fast_by_default_reports_float64_and_resumes_exactly(cli):
    result = cli(*WIDE, "generations=3", "run_dir=run")
    facts, champion = summary("run"), es.load_champion("run")
    assert (facts["search_precision"], facts["precision"]) == ("fast", "float64")

    params = {name: values[None] for name, values in champion.params.items()}
    robot = "Walker-v0", champion.body[None], es.Oscillator(), params
    exact = es.evaluate(*robot, max_steps=40, precision="float64").reward[0]
    assert champion.reward == pytest.approx(exact, abs=1e-12)
    assert es.evaluate_champion(champion).held_out == champion.held_out
    searched = float(rows("run/individuals.csv")[champion.id]["reward"])
    assert facts["precision_gap"] == pytest.approx(searched - exact, abs=1e-7)
    assert facts["precision_gap"] != 0
    assert f"In fast precision it earned {searched:.4f}" in result.out

    assert cli(*WIDE, "generations=2", "run_dir=cut").code == 0
    assert cli("resume", "cut", "generations=3").code == 0
    assert outcome("cut") == outcome("run")


@pytest.mark.parametrize(
    "setting", ["precision=float64", "population=8", "target_reward=99", "protocol=evogym"]
)
def test_it_is_exact_if_asked_or_small_or_if_its_own_scores_decide(cli, setting):
    assert cli(*WIDE, setting, "generations=1", "run_dir=run").code == 0
    assert (summary("run")["search_precision"], summary("run")["precision_gap"]) == (
        "float64",
        None,
    )


@pytest.mark.parametrize(("task", "chosen"), [("Carrier-v0", "fast"), ("Catcher-v0", "float64")])
def test_auto_is_fast_only_on_a_task_where_fast_is_faithful(task, chosen):
    scorer = experiment_of(f"task={task}", precision="float64").scorer
    scorer.settle_precision(64, None)
    assert scorer.config.precision == chosen


def test_the_same_command_goes_on_in_the_precision_that_the_run_began_in(cli):
    assert cli(*WIDE, "precision=float64", "generations=1", "run_dir=exact").code == 0
    assert "has met generations=1" in cli(*WIDE, "generations=1", "run_dir=exact").out
    assert cli(*SMALL, "precision=fast", "generations=1", "run_dir=small").code == 0
    assert "has met generations=1" in cli(*SMALL, "generations=1", "run_dir=small").out
    assert cli(*SMALL, "precision=float32", "generations=1", "run_dir=single").code == 0
    assert "has met generations=1" in cli(*SMALL, "generations=1", "run_dir=single").out
    refused = cli(*SMALL, "precision=float64", "generations=1", "run_dir=small")
    assert "another precision" in refused.err


def test_a_released_sweeps_late_jobs_are_exact_like_its_first(cli):
    sweep = shutil.copytree(Path(__file__).parents[1] / "released/07698f7/sweep", Path("old"))
    record = sweep / "sweep.json"
    record.write_text(record.read_text().replace("population=8", "population=32"))
    shutil.rmtree(sweep / "1")
    assert cli("resume", sweep).code == 0
    assert summary(sweep / "1")["search_precision"] == "float64"


@pytest.mark.usefixtures("float64")
def test_a_robot_that_scores_only_in_fast_precision_is_not_crowned():
    def two_faced(measures):
        return -measures.voxels if measures.reward.dtype == np.float32 else measures.voxels

    experiment, state = experiment_of(population=12, champion={"starts": 2}), SearchState()
    scorer = replace(experiment.scorer, fitness=two_faced)
    _, scored, measures, *_ = run_generation(experiment, state, scorer.evaluate_generation)
    assert np.count_nonzero(state.leaders.bodies[0]) == measures.voxels.min()
    champion = choose_champion(scorer, state, scored)
    assert np.count_nonzero(champion.bodies[0]) == measures.voxels.max()


@pytest.mark.usefixtures("float64")
def test_noise_survives_float32_and_the_full_episodes_at_the_end_are_exact():
    experiment = experiment_of("recipe=stride")
    scorer = experiment.scorer
    gravities = {np.float32(scorer.cases(number)[0].constants.gravity) for number in range(64)}
    assert len(gravities) > 40

    genomes = experiment.space.sample(np.random.default_rng(0), 8)
    robots = experiment.space.decode(genomes), genomes["controller"]
    exact = experiment_of("recipe=stride", precision="float64").scorer
    wanted = exact.evaluate_generation(3, *robots, in_full=True).reward
    np.testing.assert_array_equal(scorer.evaluate_generation(3, *robots, True).reward, wanted)
    assert np.all(scorer.evaluate_generation(3, *robots, False).reward != wanted)


def test_controllers_are_trained_fast_and_scored_in_float64(cli):
    bodies = np.load(Path(__file__).parents[1] / "released/07698f7/bodies.npy")
    settings = {"episode_steps": 40, "training": {"rounds": 2}, "run_dir": "trained"}
    table = rows(es.train_controllers(bodies, **settings))
    assert "precision: fast" in Path("trained/training.yaml").read_text()
    params = es.load_population("trained").params
    exact = es.evaluate("Walker-v0", bodies, es.Oscillator(), params, max_steps=40).reward
    np.testing.assert_allclose([float(row["reward"]) for row in table], exact, atol=1e-12)


TWO_FACED = """
import numpy as np
def fitness(measures):
    return -measures.reward if measures.reward.dtype == np.float32 else measures.reward
"""


def test_without_a_final_the_leaders_are_ranked_in_float64_and_resume_exactly(cli):
    Path("mine.py").write_text(TWO_FACED)
    settings = *SMALL, "precision=fast", "champion.finalists=1", "fitness=mine.py:fitness"
    assert cli(*settings, "generations=3", "run_dir=run").code == 0
    best = float(rows("run/metrics.csv")[-1]["best_fitness"])
    assert best == pytest.approx(es.load_champion("run").reward, abs=1e-12)
    assert cli(*settings, "generations=2", "run_dir=cut").code == 0
    assert cli("resume", "cut", "generations=3").code == 0
    assert outcome("cut") == outcome("run")


def test_a_target_is_met_by_float64_scores_alone(cli):
    assert cli(*SMALL, "precision=fast", "generations=2", "run_dir=run").code == 0
    fast = float(rows("run/metrics.csv")[-1]["best_reward"])
    assert cli("resume", "run", f"target_reward={fast + 0.01}", "generations=50").code == 0
    assert summary("run")["stopped_by"] == "target_reward"
    assert es.load_champion("run").reward >= fast + 0.01
    leading = float(rows("run/metrics.csv")[-1]["best_reward"])
    assert leading != float(np.float32(leading))


@pytest.mark.usefixtures("float64")
def test_a_search_with_its_shortcuts_off_stays_fast():
    experiment = experiment_of("recipe=stride", shortcuts={"share": 0})
    generation = run_generation(experiment, SearchState(), experiment.scorer.evaluate_generation)
    assert generation.measures.reward.dtype == np.float32
