"""results/benchmark: its champions earn what it says, and its page follows from its files."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import evogym_physics as ep
import evogym_search as es
from evogym_search.config import parse_config
from evogym_search.config.composing import compose

CHECKOUT = Path(__file__).parents[2]
BENCHMARK = CHECKOUT / "results/benchmark"


@pytest.fixture
def table(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    import champion_table

    return champion_table


@pytest.fixture
def scoring(table):
    import score_champion

    return score_champion


def script(name, *words):
    command = [sys.executable, CHECKOUT / "scripts" / name, *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_page_and_the_readme_follow_from_the_files(table):
    rows = table.read_rows(BENCHMARK)
    assert sorted(row.task for row in rows) == sorted(ep.TASK_IDS)
    assert table.page(rows) == (BENCHMARK / "README.md").read_text("utf-8")
    assert table.headline(rows) in " ".join((CHECKOUT / "README.md").read_text("utf-8").split())
    assert sum(path.stat().st_size for path in BENCHMARK.rglob("*")) < 25e6


def test_shares_intervals_and_confirmations_by_hand(table, scoring):
    def scores(mean, std, evogym):
        return scoring.Scores("", mean, std, 16, 0, 0.0, 0.0, False, 0.0, [evogym] * 4)

    assert scores(-1.05, 0, 0).share_of(-1.0) == pytest.approx(0.95)
    assert scores(3, 0, 0).share_of(4.0) == 0.75
    assert scores(0, 15**0.5, 0).margin == pytest.approx(2.131, abs=1e-3)
    assert [scores(10, 0, evogym).is_confirmed for evogym in (9.9, 9.7, 10.3)] == [1, 0, 0]
    assert [scores(10, 1, evogym).is_confirmed for evogym in (8.4, 8.2)] == [1, 0]
    rows = [table.Row("", share) for share in (1.7, 0.9, 0.5, -2)]
    assert table.headline(rows).endswith(
        "2 of 4 tasks, and are under half on 1. The mean share is 0.60"
    )


@pytest.mark.parametrize("task", ep.TASK_IDS)
def test_a_champion_kept_to_the_rules_and_evogym_confirms_it(task, table):
    champion, scores = es.load_champion(BENCHMARK / task), table.read_scores(BENCHMARK / task)
    summary = json.loads((BENCHMARK / task / "summary.json").read_text())
    assert (champion.task, champion.reward) == (task, summary["champion"]["reward"])
    assert champion.body.shape == ep.get_task(task).grid
    assert champion.max_steps == ep.get_task(task).max_steps
    assert champion.constants == ep.evogym_physics_constants()._asdict()
    assert champion.config["guard"]
    assert summary["seconds"] <= 600
    assert scores.is_confirmed
    assert not scores.has_sunk

    default = parse_config(compose([f"task={task}", "experiment=benchmark"]))
    parts = "choices", "body", "controller", "strategy", "learner", "race", "population"
    for key in *parts, "cases", "shortcuts", "finish_bonus", "max_sink_depth":
        assert champion.config[key] == asdict(default)[key]


@pytest.mark.parametrize("task", ["UpStepper-v0", "Jumper-v0", "Carrier-v0"])
def test_a_champion_earns_its_held_out_mean_again_on_other_starts(task, table, native):
    scores = table.read_scores(BENCHMARK / task)
    again = es.evaluate_champion(BENCHMARK / task, seed=5, champion={"held_out": 8})
    assert scores._replace(evogym_moved=[again.held_out["mean"]] * 8).is_confirmed


@pytest.mark.skipif(not os.environ.get("EVOGYM_PYTHON"), reason="needs EvoGym")
def test_the_script_evolves_scores_and_tabulates_and_then_has_nothing_to_do(table, tmp_path):
    task, small = "Thrower-v0", ("generations=2", "population=16", "episode_steps=30")
    words = "--task", task, "--set", *small, "--runs", tmp_path / "runs", "--output", tmp_path
    assert script("evolve_champions.py", *words).returncode == 0
    scores, path = table.read_scores(tmp_path / task), tmp_path / task / table.SCORES_FILE
    assert scores.evogym_standard == pytest.approx(scores.standard, abs=0.05)
    assert len(set(scores.evogym_moved)) == 8
    assert f"[{task}]" in (tmp_path / "README.md").read_text("utf-8")
    written = path.stat().st_mtime_ns
    assert script("evolve_champions.py", *words).returncode == 0
    assert path.stat().st_mtime_ns == written

    told = script("score_champion.py", tmp_path / task)
    assert f"held out:  {scores.mean:.3f} ± {scores.margin:.3f} over 64 starts" in told.stdout


def test_what_cannot_be_scored_is_refused_in_a_line(tmp_path):
    refusal = script("score_champion.py", tmp_path)
    assert (refusal.returncode, refusal.stderr.count("\n")) == (2, 1)
    assert "there is no such file" in refusal.stderr
