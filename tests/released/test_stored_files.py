"""What a release stored opens and resumes. That release wrote these files: never regenerate them.

The runs have three generations, and `next` has the fourth as the release went on to make it.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

import evogym_physics as ep
import evogym_search as es
from run_helpers import SMALL, rows, summary

STORED = Path(__file__).with_name("07698f7")

pytestmark = pytest.mark.usefixtures("native")


def copy_of(name):
    return Path(shutil.copytree(STORED / name, "old"))


@pytest.mark.parametrize("name", sorted(path.name for path in (STORED / "runs").iterdir()))
def test_a_run_opens_and_goes_on_as_it_would_have(cli, name):
    run = copy_of(f"runs/{name}")
    champion, before = es.load_champion(run), rows(run / "individuals.csv")
    assert champion.reward == summary(run)["champion"]["reward"]
    np.testing.assert_array_equal(es.load_population(run).bodies[0], champion.body)
    assert es.evaluate_champion(run).reward == pytest.approx(champion.reward, abs=1e-3)

    assert cli("resume", run, "generations=4").code == 0
    assert summary(run)["precision"] == "float64"
    assert rows(run / "individuals.csv")[: len(before)] == before
    now = rows(run / "individuals.csv")[len(before) :]
    for row, then in zip(now, rows(STORED / f"next/{name}.csv"), strict=True):
        for score in "reward", "fitness":  # contact lets another processor's rounding grow
            assert float(row.pop(score)) == pytest.approx(float(then.pop(score)), abs=1e-3)
        assert row == then


@pytest.mark.parametrize("name", ["map_elites", "snes"])
def test_the_command_that_began_a_run_still_finds_it(cli, name):
    saved = yaml.safe_load((copy_of(f"runs/{name}") / "config.yaml").read_text())
    words = [f"{key}={saved[key]}" for key in ("generations", "checkpoint_seconds")]
    assert "has met generations=3" in cli(*SMALL, *words, f"strategy={name}", "run_dir=old").out


def test_a_sweep_is_extended_and_reported(cli):
    sweep = copy_of("sweep")
    assert "2 of 2 jobs finished" in cli("resume", sweep, "generations=2").out
    assert [summary(sweep / job)["generations"] for job in "01"] == [2, 2]
    assert "2 runs: 2 finished" in cli("report", sweep).out


def test_a_training_that_lost_a_batch_makes_it_again(cli):
    training = copy_of("training")
    before = es.load_population(training)
    max((training / "controllers").iterdir()).unlink()
    assert cli("resume", training).code == 0
    after = es.load_population(training)
    np.testing.assert_array_equal(after.bodies, np.load(STORED / "bodies.npy"))
    np.testing.assert_allclose(after.params["phase"], before.params["phase"], atol=1e-9)
    assert rows(training / "controllers.csv")[:2] == rows(STORED / "training/controllers.csv")[:2]


def test_a_trajectory_opens():
    trajectory = ep.Trajectory.load(STORED / "trajectory.npz")
    assert trajectory.rewards.shape == (3,)
    np.testing.assert_allclose(trajectory.actions, 1.3)
