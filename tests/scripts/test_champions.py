"""results/benchmark: its champions earn what it says, and its page follows from its files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import evogym_physics as ep
import evogym_search as es

CHECKOUT = Path(__file__).parents[2]
BENCHMARK = CHECKOUT / "results/benchmark"


@pytest.fixture
def table(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "scripts")
    import champion_table

    return champion_table


def test_the_page_and_the_readme_follow_from_the_files(table):
    rows = table.read_rows(BENCHMARK)
    assert [row.task for row in rows] == list(ep.TASK_IDS)
    assert table.page(rows) == (BENCHMARK / "README.md").read_text("utf-8")
    assert table.headline(rows) in " ".join((CHECKOUT / "README.md").read_text("utf-8").split())
    assert sum(path.stat().st_size for path in BENCHMARK.rglob("*")) < 25e6


def test_a_negative_best_and_a_tie_are_judged_fairly(table):
    near, far, tie = (table.Row("", score, -1.0, ()) for score in (-1.05, -1.2, -0.9996))
    assert (near.share, far.share) == pytest.approx((0.95, 0.8))
    assert table.headline([near, far, tie]).endswith("on 2 of 3 tasks, and above it on 0")


@pytest.mark.parametrize("task", ep.TASK_IDS)
def test_a_champion_kept_to_the_rules(task):
    champion = es.load_champion(BENCHMARK / task)
    summary = json.loads((BENCHMARK / task / "summary.json").read_text())
    assert (champion.task, champion.reward) == (task, summary["champion"]["reward"])
    assert champion.body.shape == ep.get_task(task).grid
    assert champion.max_steps == ep.get_task(task).max_steps
    assert champion.constants == ep.evogym_physics_constants()._asdict()
    assert champion.config["guard"]
    assert champion.config["max_minutes"] <= 5
    assert summary["env_steps"] <= 20e6


# Rounding grows little in these: when they were stored, EvoGym was within 1e-10 of our reward.
@pytest.mark.parametrize("task", ["DownStepper-v0", "Jumper-v0", "Climber-v1"])
def test_a_champions_controller_earns_again_what_evogym_gave_it(task, native):
    evogym = json.loads((BENCHMARK / task / "evogym.json").read_text())["replay"]
    again = es.evaluate_champion(BENCHMARK / task, champion={"held_out": 0})
    assert again.reward == pytest.approx(evogym["reward"], abs=1e-6)
    assert again.steps == evogym["steps"]
    assert again.sink_depth < 0.03


@pytest.mark.skipif(not os.environ.get("EVOGYM_PYTHON"), reason="needs EvoGym")
def test_the_script_evolves_scores_and_tabulates_and_then_has_nothing_to_do(table, tmp_path):
    task = "BidirectionalWalker-v0"
    small = "generations=2", "population=16", "strategy.first_generation=1", "episode_steps=30"
    command = [sys.executable, CHECKOUT / "scripts/evolve_champions.py", "--task", task]
    command += ["--set", *small, "--runs", tmp_path / "runs", "--output", tmp_path / "out"]
    subprocess.run(command, check=True)
    scores = tmp_path / "out" / task / "evogym.json"
    evogym, written = json.loads(scores.read_text()), scores.stat().st_mtime_ns
    ours = es.load_champion(scores.parent).reward
    assert [evogym[way]["reward"] for way in ("replay", "live")] == pytest.approx([ours] * 2)
    assert len({draw["reward"] for draw in evogym["draws"]}) > 1
    assert "its own draws" in (tmp_path / "out/README.md").read_text()
    subprocess.run(command, check=True)
    assert scores.stat().st_mtime_ns == written
