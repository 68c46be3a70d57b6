"""Generations of thousands: their time and memory, and ending one before it is over."""

import os
import signal
from pathlib import Path
from pkgutil import resolve_name

import jax
import numpy as np
import pytest
from evosax.algorithms.base import EvolutionaryAlgorithm

from evogym_search import evaluation
from evogym_search.config import parse_config
from evogym_search.config.composing import compose
from evogym_search.experiment.sizing import fit_to_gpus
from evogym_search.files.checkpoints import newest_first
from evogym_search.files.npz import read_tree
from evogym_search.run import supervisor
from run_helpers import SMALL, TIMES, outcome, rows, summary

pytestmark = pytest.mark.usefixtures("native")


@pytest.fixture
def slices_of_three(monkeypatch):
    for module in evaluation, supervisor:
        monkeypatch.setattr(module, "slice_size", lambda: 3)


def test_thousands_runs_on_evosax_and_says_where_the_time_went(cli):
    words = "population=2048", "episode_steps=2", "precision=float64", "generations=2"
    assert cli("experiment=thousands", *SMALL, *words, "run_dir=run").code == 0
    assert issubclass(resolve_name(summary("run")["algorithm"]), EvolutionaryAlgorithm)
    assert summary("run")["distinct_bodies"] > 2048
    assert len(rows("run/individuals.csv")) == 4096
    first, second = ([float(row[name]) for name in TIMES] for row in rows("run/metrics.csv"))
    assert sum(second[1:]) == pytest.approx(second[0] - first[0], abs=0.01)
    assert [seconds > 0 for seconds in second[1:]] == [True, False, True, True]


def test_thousands_is_sized_to_the_gpus(monkeypatch):
    fit_to_gpus(config := parse_config(compose(["experiment=thousands"])))
    assert config.population == 2048
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(jax, "device_count", lambda: 2)
    fit_to_gpus(config)
    assert config.population == 32768


def test_a_population_that_memory_cannot_hold_is_refused_before_anything_is_written(cli):
    refusal = cli("task=UpStepper-v0", "population=1000000", "max_minutes=0.1", "run_dir=run")
    assert refusal.code == 2
    assert "GiB" in refusal.err
    assert "Give a population of at most" in refusal.err
    assert not Path("run").exists()


@pytest.mark.usefixtures("slices_of_three")
def test_a_time_budget_ends_a_long_generation_and_the_run_goes_on(cli):
    assert cli(*SMALL, "max_minutes=0", "run_dir=run").code == 0
    assert (summary("run")["stopped_by"], summary("run")["episodes"]) == ("max_minutes", 3)
    assert cli("resume", "run", "generations=2").code == 0
    robots = rows("run/individuals.csv")
    assert [int(row["id"]) for row in robots] == list(range(11))
    assert {row["parents"] for row in robots[3:]} <= set("012")


@pytest.mark.parametrize("words", [["recipe=stride"], ["polish.share=0.9", "polish.bodies=2"]])
@pytest.mark.usefixtures("slices_of_three")
def test_a_strategy_hears_nothing_of_a_later_generation_that_is_cut(cli, monkeypatch, words):
    assert cli(*words, *SMALL, "generations=1", "run_dir=run").code == 0
    with monkeypatch.context() as patch:
        patch.setattr(supervisor.Supervisor, "plays_on", lambda self: False)
        assert cli("resume", "run", "generations=2").code == 0
    after, before = (read_tree(path, 1) for path in newest_first(Path("run")))
    assert after["state"]["individuals"] == before["state"]["individuals"] + 3
    for part in "strategy", "polish":
        np.testing.assert_equal(after.get(part), before.get(part))
    assert cli("resume", "run", "generations=3").code == 0


@pytest.mark.parametrize("generation", [0, 2])
def test_ctrl_c_ends_a_long_generation_which_is_then_played_anew(cli, request, generation):
    Path("own.py").write_text("def rank(measures):\n    return measures.reward.argsort()\n")
    words = *SMALL, "generations=3", "fitness=own.py:rank", "checkpoint_seconds=99"
    assert cli(*words, "run_dir=whole").code == 0
    request.getfixturevalue("slices_of_three")
    plays_on, calls = supervisor.Supervisor.plays_on, []

    def interrupted(self):
        calls.append(self)
        if len(calls) == 2 * generation + 1:
            os.kill(os.getpid(), signal.SIGINT)
        return plays_on(self)

    request.getfixturevalue("monkeypatch").setattr(supervisor.Supervisor, "plays_on", interrupted)
    assert cli(*words, "run_dir=parts").code == 130
    assert (summary("parts")["generations"], len(calls)) == (generation, 2 * generation + 1)
    assert f"generation {generation} in" in cli("resume", "parts").out or not generation
    assert outcome("parts") == outcome("whole")


def test_a_run_whose_bodies_have_stopped_varying_says_so(cli, caplog):
    words = *SMALL, "strategy=snes", "strategy.std=0.1", "generations=12"
    assert "stopped varying" not in cli(*words, "run_dir=varied").err + caplog.text
    said = cli(*words, "strategy.body_changes=null", "run_dir=same").err + caplog.text
    assert "stopped varying by generation 10" in said
    assert "strategy.body_changes" in said
