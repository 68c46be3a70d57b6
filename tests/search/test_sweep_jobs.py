"""Which jobs a sweep has. None of them is run."""

import json
import shutil
from pathlib import Path

import pytest

from evogym_search.report.runs import load_runs

STORED = Path(__file__).parents[1] / "released/07698f7/sweep"
PRESETS = {
    "experiment/seeds": "seed: '3,4'",
    "experiment/stds": "strategy: 'snes,cma_es', population: 6",
    "recipe/seeds": "seed: '3,4'",
}


@pytest.fixture
def launched(cli, monkeypatch):
    """The configs that a command would run."""
    for name, swept in PRESETS.items():
        (path := Path(f"mine/{name}.yaml")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# @package _global_\nhydra: {{sweeper: {{params: {{{swept}}}}}}}\n")
    configs = []
    monkeypatch.setattr("evogym_search.run.searching.start", lambda job, _: configs.append(job))

    def launch(*words):
        configs.clear()
        assert cli(*words).err == ""
        return configs

    return launch


def test_a_sweep_of_presets_runs_what_each_sweeps(launched):
    jobs = launched("-m", "-cd", "mine", "experiment=seeds,stds", "population=9", "run_dir=sweep")
    assert [(job.seed, job.choices["strategy"], job.population) for job in jobs] == [
        *((3, "ga", 9), (4, "ga", 9)),
        *((0, "snes", 9), (0, "cma_es", 9)),
    ]
    record = json.loads(Path("sweep/sweep.json").read_text())
    assert (record["jobs"], record.pop("expands_presets")) == (4, True)
    Path("sweep/sweep.json").write_text(json.dumps(record | {"jobs": 2}))  # as released
    assert len(launched("resume", "sweep")) == 2


@pytest.mark.usefixtures("launched")
def test_a_sweep_that_would_be_lost_or_a_key_that_a_job_lacks_is_refused(cli):
    assert "sweeps seed" in cli("-m", "-cd", "mine", "recipe=walk,seeds", "run_dir=sweep").err
    lacking = cli("-m", "strategy=ga,snes", "strategy.std=0.2", "run_dir=sweep")
    assert "in the job strategy=ga strategy.std=0.2: " in lacking.err
    assert not Path("sweep").exists()


@pytest.mark.parametrize("swept", ["strategy=cma_es,snes", "experiment=stds"])
def test_a_setting_needs_only_the_jobs_to_have_its_key(launched, swept):
    settings = "strategy.std=0.2", "controller=shared_mlp", "controller.hidden=[4,2]"
    jobs = launched("-m", "-cd", "mine", swept, *settings, "+strategy.note='a, b'")
    assert [(j.strategy["std"], j.strategy["note"], j.controller["hidden"]) for j in jobs] == [
        (0.2, "a, b", [4, 2])
    ] * 2


def test_a_report_lists_the_jobs_that_never_started(tmp_path):
    sweep = shutil.copytree(STORED, tmp_path / "sweep")
    record = json.loads((sweep / "sweep.json").read_text())
    (sweep / "sweep.json").write_text(json.dumps(record | {"jobs": 4}))
    (sweep / "1").rename(sweep / "2")
    (sweep / "1").mkdir()
    states = {run.name: run.state for run in load_runs([tmp_path])}
    assert states == {"0": "finished", "1": "not started", "2": "finished", "3": "not started"}
    assert len(load_runs([sweep / "0"])) == 1
    assert len(load_runs([sweep / "0", sweep, tmp_path])) == 4

    (sweep / "sweep.json").write_text(json.dumps(record | {"jobs": 10**12}))
    assert "sweep.json is damaged" in load_runs([sweep])[-1].problems[0]
